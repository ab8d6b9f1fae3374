"""The outline of a LaTeX text."""
