"""Takes from a whole declaration, as a model wrote it, what belongs in the holes of the user's own."""

import re
import textwrap
from collections.abc import Sequence

from worker.proof.lean.commands import Written, squeezed, unindented
from worker.tools.lean.reports import Sorry

_BY = re.compile(r"\s*by(?![\w'])")
_WHOLE_PROOF = re.compile(r":=(?:by)?$")
_BODY = re.compile(r"(?=:=\s*by(?![\w']))")


def as_tactic(term: str) -> str:
    """Tactics that do what a term does."""
    if by := _BY.match(term):
        return unindented(*term[by.end() :].partition("\n")[::2])
    first, _, rest = term.strip().partition("\n")
    return f"exact {first}\n{textwrap.indent(textwrap.dedent(rest), '  ')}".strip()


def without_by(tactic: str) -> str:
    return as_tactic(tactic) if _BY.match(tactic) else tactic


def _of_body(body: str) -> str | None:
    """Tactics for all that follows a statement."""
    if body.startswith(":="):
        return as_tactic(body[2:])
    return f"exact fun\n  {body}" if body.startswith("|") else None


def value_of(definition: Written) -> str:
    start = definition.code.find(":=")
    return definition.text[start + 2 :].strip() if start >= 0 else ""


def fit(theirs: Written, ours: Written, blanks: Sequence[Sorry], hole: Sorry) -> tuple[list[str], str | None]:
    """What `theirs` has for each of the `blanks` before the hole, and the tactics for the hole itself.

    Layout, comments and the name may differ. The tactics are None if more has changed than the hole. Where
    that is the whole proof, the statement may differ too, since only the user's will be used.
    """
    edges = [ours.head.end(), *(edge for each in (*blanks, hole) for edge in (each.start, each.stop)), None]
    *fixed, after = (
        squeezed(ours.code[start:stop]) for start, stop in zip(edges[::2], edges[1::2], strict=True)
    )
    whole = not after and bool(_WHOLE_PROOF.search(fixed[-1])) and squeezed(ours.code).count(":=by") <= 1
    if whole:
        fixed[-1] = _WHOLE_PROOF.sub("", fixed[-1])
    begin = theirs.head.end()
    offsets = [at for at in range(begin, len(theirs.code)) if not theirs.code[at].isspace()]
    text, position, filled = squeezed(theirs.code[begin:]), 0, list[str]()
    offsets.append(len(theirs.code))
    for number, piece in enumerate(fixed):
        found = text.find(piece, position + bool(number))
        if found < 0 or (found and not number):
            body = _BODY.search(theirs.code) if whole and theirs.name == ours.name else None
            return [], _of_body(theirs.text[body.start() :]) if body else None
        filled += [theirs.text[offsets[position] : offsets[found]].strip()] if number else []
        position = found + len(piece)
    start = offsets[position]
    if whole:
        return filled, _of_body(theirs.text[start:])
    if not text[position:].endswith(after) or len(text) - len(after) <= position:
        return filled, None
    middle = theirs.text[start : offsets[len(text) - len(after) - 1] + 1]
    column = start - theirs.text.rfind("\n", 0, start) - 1
    return filled, unindented("", " " * column + middle) if hole.is_tactic else as_tactic(middle)
