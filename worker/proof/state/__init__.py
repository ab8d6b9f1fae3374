"""Texts, the judgements on them, and the rule that turns those into a verdict."""
