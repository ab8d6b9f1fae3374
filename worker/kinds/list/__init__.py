"""A list of problems, each with a search of its own."""
