"""Money, prices and a run's terms, as plain values."""
