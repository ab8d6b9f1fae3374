"""The proof search. Start at `planner.py`, which is the method."""
