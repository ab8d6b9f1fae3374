"""From the rows of a data set, as its authors published it, to questions and answer keys."""
