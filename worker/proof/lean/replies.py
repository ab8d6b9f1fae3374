"""Reads the prover's replies: its requests in tagged sections, or else a fence as prover models write it."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from worker.proof.replies.sections import Malformed, Sections, code, parse, parse_loosely

MAX_PROOFS = 4  # Alternatives in one reply. It may hold as many checks.
MAX_QUESTIONS = 6  # Searches in one reply, and as many reads.
QUESTION_CHARACTERS = 200

SECTIONS = ("search", "read", "check", "lemmas", "proof", "answer")
_FENCED = re.compile(r"^ {0,8}```(\w*)[ \t\r]*\n(.*?)^ {0,8}```", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Requests:
    searches: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    lemmas: str = ""
    proofs: tuple[str, ...] = ()  # Each is tactics, or commands.
    answers: tuple[str, ...] = ()


def _cleaned(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\t", "  ").replace("\0", "")
    return textwrap.dedent(text.encode(errors="replace").decode()).strip()


def _lean(reply: Sections, section: str) -> Iterator[str]:
    """The code of each such section. A body comes stripped, so its first line gets its indentation back."""
    for body in (body for tag, body in reply.pieces if tag == section and body):
        before = reply.text[: reply.text.find(body)]
        if text := _cleaned(
            code(before[len(before.rstrip(" \t")) :] * before.rstrip(" \t").endswith("\n") + body)
        ):
            yield text


def _questions(reply: Sections, section: str) -> tuple[str, ...]:
    lines = (line.strip("` ") for body in _lean(reply, section) for line in body.split("\n"))
    return tuple(dict.fromkeys(line[:QUESTION_CHARACTERS] for line in lines if line))[:MAX_QUESTIONS]


def read(text: str, mark: str) -> Requests:
    try:
        reply = parse(text, SECTIONS, mark)
    except Malformed:
        reply = parse_loosely(text, SECTIONS, mark)
    proofs = tuple(_lean(reply, "proof"))
    if all(tag == "answer" for tag, _ in reply.found):
        outside = "\n".join(body for tag, body in reply.pieces if not tag) if reply.found else text
        fences = [body for kind, body in _FENCED.findall(outside) if kind.lower() in ("lean", "lean4", "")]
        proofs = tuple(filter(None, map(_cleaned, fences[-1:])))
    return Requests(
        searches=_questions(reply, "search"),
        reads=_questions(reply, "read"),
        checks=tuple(_lean(reply, "check"))[:MAX_PROOFS],
        lemmas="\n\n".join(_lean(reply, "lemmas")),
        proofs=proofs[:MAX_PROOFS],
        answers=tuple(each.strip("`") for each in _lean(reply, "answer")),
    )
