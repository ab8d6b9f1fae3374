"""`producer solve`: answers questions that have no key, by the code of a sweep with one arm."""
