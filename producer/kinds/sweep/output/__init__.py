"""A sweep's findings as terminal views, tables, JSON, files and plots."""
