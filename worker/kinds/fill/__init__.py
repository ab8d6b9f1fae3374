"""`producer fill`: the holes of an ordinary Lean file."""
