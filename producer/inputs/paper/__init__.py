"""A paper's outline, and one of its statements as a problem."""
