"""How the audit of a manuscript is drafted, shown and written out."""
