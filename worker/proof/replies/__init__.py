"""Readers of the roles' replies."""
