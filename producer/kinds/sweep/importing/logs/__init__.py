"""Reads the logs of other tools as they wrote them. Each module knows one format by its structure."""
