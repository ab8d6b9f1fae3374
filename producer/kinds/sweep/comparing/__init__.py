"""Compares the sweeps of several runs."""
