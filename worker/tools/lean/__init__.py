"""Lean on a worker: the gates, whose word is the kernel's, and the workbench, where proofs are tried."""
