"""Runs a candidate program, has its object verified apart from it, and keeps the best one."""
