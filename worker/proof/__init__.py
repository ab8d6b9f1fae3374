"""The proof search and its steps, as pure planners."""
