"""The measurement of an auditor on graded proofs."""
