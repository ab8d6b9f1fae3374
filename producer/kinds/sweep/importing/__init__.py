"""Makes a sweep from samples that were generated elsewhere."""
