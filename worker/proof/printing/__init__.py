"""Turns what models write into LaTeX that can only print."""
