"""`producer optimize`: the search for the best construction."""
