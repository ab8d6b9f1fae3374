"""Looks passages up in the references that are too long for a prompt."""
