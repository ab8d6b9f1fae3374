"""The Lean prover: automation first, and then a conversation with a model. Start at prover.py."""
