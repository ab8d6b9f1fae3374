"""The Lean gate: whether a solution proves a challenge, by the word of the kernel alone."""
