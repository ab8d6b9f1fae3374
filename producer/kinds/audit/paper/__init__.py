"""`producer audit PAPER`: every result of a paper, each read on its own."""
