"""What can be done to a stored sweep: extend it, or score it again."""
