"""The verifier, the first object, the target and the hints, each checked before any spend."""

import ast
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

from models.errors import UserError
from models.textfile import decode, read_text
from worker.kinds.optimize.params import Hint, OptimizeParams
from worker.proof.roles.cast import Role
from worker.stop import Stop
from worker.tools.optimize import verify
from worker.tools.optimize.records import Score, Verifier
from worker.tools.optimize.scoring import verdict_on
from worker.tools.sandbox import python

MAX_VERIFIER_BYTES = 100_000  # Every explorer reads it.
MAX_HINT_BYTES = 20_000
RULES_BYTES = 8_000  # Our own part of an explorer's first turn.


def read_verifier(path: Path) -> str:
    source = read_text(path, "verifier", MAX_VERIFIER_BYTES)
    try:
        ast.parse(source, path.name)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise UserError(f"The verifier {path} is not valid Python: {error}. Fix it.") from None
    return source


def read_start(path: Path) -> str:
    text = read_text(path, "object", verify.MAX_BYTES + len("\ufeff\r\n".encode())).strip()
    try:
        verify.read(text)
    except verify.Invalid as error:
        raise UserError(f"The object in {path} cannot be scored: {error}. Fix it.") from None
    return text


def read_target(text: str) -> Score:
    """A decimal, or a fraction such as 7/3, with no rounding."""
    if len(text) <= verify.MAX_DIGITS and not re.search(r"[eE][+-]?[\d_]{4}", text):
        with suppress(ValueError, ZeroDivisionError):
            return verify.written(Fraction(text))
    raise UserError(f"--target takes a number, such as 180, 0.38, 1e-3 or 7/3, and not {text[:40]!r}.")


def read_hints(hints: Sequence[str], number: int) -> tuple[Hint, ...]:
    texts = [decode(os.fsencode(hint), "A hint").strip() for hint in hints]
    if not all(0 < len(text.encode()) <= MAX_HINT_BYTES for text in texts):
        raise UserError(f"A hint takes 1 to {MAX_HINT_BYTES:,} bytes. Put a longer text in the problem.")
    return tuple(Hint(text=text, round=number) for text in texts)


def try_verifier(verifier: Verifier, path: Path, start: str | None) -> Score | None:
    """Loads it in the sandbox, and scores the first object. Where there is no sandbox, a worker does."""
    if python.missing():
        return None
    verdict = verdict_on(start, verifier, Stop())
    if verdict.broken:
        raise UserError(f"The verifier {path} does not load: {verdict.fault}. Fix it.")
    if verdict.fault:
        raise UserError(f"The verifier {path} rejects the object of --start: {verdict.fault}. Fix either.")
    return verdict.score


def prompt_bytes(params: OptimizeParams) -> int:
    """The size of the user's own texts. None may be cut, so a model that lacks the room is refused."""
    texts = (params.problem, params.verifier or "", params.start, *(hint.text for hint in params.hints))
    size = sum(len(text.encode()) for text in texts)
    for part in params.cast.parts[Role.EXPLORER]:
        if size + RULES_BYTES > part.room:
            raise UserError(
                f"The problem and its verifier do not fit {part.model} ({part.context:,} tokens). "
                "Shorten them, lower --max-tokens, or choose a model with a longer context."
            )
    return size
