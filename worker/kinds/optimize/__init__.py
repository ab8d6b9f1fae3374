"""The search for the best construction: models write programs, and an exact verifier scores their output."""
