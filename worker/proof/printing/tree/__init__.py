"""A text as one tree, be it LaTeX or Markdown with LaTeX in it. Pages and exports are written from that."""
