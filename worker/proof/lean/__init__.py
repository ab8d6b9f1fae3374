"""The Lean prover: automation first, then a model's proof, then a split into lemmas. Start at prover.py."""
