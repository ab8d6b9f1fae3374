"""Reading LaTeX sources without running TeX."""
