"""Finds the statement that a user names."""

from models.errors import UserError
from models.naming import listed
from worker.proof.outline.records import Marked, Outline


def find_statement(outline: Outline, name: str, source: str) -> Marked:
    """The statement of this label, or of this printed name, such as "Lemma 2.1". `source` starts an error."""
    wanted, statements = " ".join(name.split()), outline.statements
    found = [each for each in statements if each.label == wanted] or [
        each for each in statements if wanted.lower() in (each.label.lower(), each.name.lower())
    ]
    if not statements:
        raise UserError(f"{source} has no marked results. Leave out --label.")
    if not found or not wanted:
        known = listed([each.label or each.name for each in statements])
        raise UserError(f"{source} has no result labelled {name!r}. Use one of: {known}.")
    if len(found) > 1:
        raise UserError(f"{source} has {len(found)} results called {name!r}. Give each its own label.")
    return found[0]
