"""The records that hold a sweep's results, and the small helpers that every later stage uses."""
