"""`producer audit PROBLEM PROOF`: one proof, read whole."""
