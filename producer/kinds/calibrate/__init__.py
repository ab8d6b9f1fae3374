"""How the calibration of an auditor is drafted, shown and written out."""
