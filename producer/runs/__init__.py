"""Starts, opens, follows, stops and exports runs. It prints nothing and catches no signal."""
