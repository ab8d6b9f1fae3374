"""The audit of a paper that the run itself writes, from the result of a search."""
