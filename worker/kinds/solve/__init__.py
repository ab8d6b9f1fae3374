"""Answers to questions that have no key."""
