"""The structure of a paper: its results, their proofs, and what each rests on. Start at `structure`."""
