"""How an audit is drafted, shown and written out, in either of its two forms."""
