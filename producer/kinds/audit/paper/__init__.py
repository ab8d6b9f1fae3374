"""`producer audit PAPER`: every part of a paper, each read with the whole before it."""
