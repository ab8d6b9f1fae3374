"""`producer fill`: the holes of a Lean file, project or benchmark."""
