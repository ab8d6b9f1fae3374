"""How a proof search is drafted, shown and written out."""
