"""Puts tactics in the place of a `sorry`. Lean reads indentation, so the place decides their shape."""

import re
import textwrap

from worker.tools.lean.reports import Sorry

_OPENS_BLOCK = re.compile(r"(?:\bby|=>|decreasing_by)$")
_OPENS_TERM = re.compile(r"(?::=|=>|↦|\bfrom)$")
_OPENS_ITEM = re.compile(r"(?:[⟨(,]|:=)$")
_CLOSES_ITEM = re.compile(r" *[⟩),}]")
_TAKES_ONE_TACTIC = re.compile(r"(?:<;>|\|)$")
_LEAD = re.compile(r"[ ]*(?:[·.|][ ]+)*")  # Indentation, with any bullets.
_AROUND = 200  # Characters on each side of a hole that decide its shape.


def _hanging(tactic: str, column: int) -> str:
    """The tactic with every line but the first moved to `column`, where the first begins."""
    return textwrap.indent(tactic, " " * column)[column:]


def _enclosed(opening: str, tactic: str, margin: int) -> str:
    """The tactic in brackets. Several lines begin on a new one, since another proof may move this line."""
    ends_in_comment = "--" in tactic.rpartition("\n")[2]
    body = tactic + "\n" * ends_in_comment + ")"
    return f"{opening.rstrip()}\n{textwrap.indent(body, ' ' * margin)}" if "\n" in body else opening + body


def replacement(text: str, hole: Sorry, tactic: str) -> str:
    """What is to stand for `text[hole.start : hole.stop]`."""
    left = text[text.rfind("\n", 0, hole.start) + 1 : hole.start]
    before = text[max(hole.start - _AROUND, 0) : hole.start].rstrip()
    right, _, later = text[hole.stop : hole.stop + _AROUND].partition("\n")
    column, ends_line = len(left), not right.strip() or right.lstrip().startswith("--")
    lead = len(match[0]) if (match := _LEAD.match(left)) else 0
    below = "\n" + textwrap.indent(tactic, " " * (lead + 2))
    # A block that began on the line below would swallow what follows, such as the next step of a `calc`.
    followed = later.lstrip("\n").startswith(" " * (lead + 2))
    if not hole.is_tactic:
        if tactic.isidentifier() and _OPENS_ITEM.search(before) and _CLOSES_ITEM.match(right):
            return f"by {tactic}"
        if ends_line and _OPENS_TERM.search(before) and not (followed and "\n" in tactic):
            return "by" + below if "\n" in tactic else f"by {tactic}"
        return _enclosed("(by ", tactic, lead + 4)
    starts_line = column == lead and not _TAKES_ONE_TACTIC.search(before)
    if not ends_line or not (starts_line or _OPENS_BLOCK.search(before)):
        return tactic if tactic.isidentifier() else _enclosed("(", tactic, lead + 4)
    if hole.crowded and len(hole.goals) == 1 and starts_line:
        return "· " + _hanging(tactic, column + 2)
    if starts_line or "\n" not in tactic:
        return _hanging(tactic, column)
    return _enclosed("(", tactic, lead + 4) if followed else below


def term_for(hole: Sorry, term: str) -> str:
    """What is to stand for a `sorry` that is no proof."""
    if not re.fullmatch(r"[\w.]+", term):
        term = "(" + term.replace("\n", "\n    ") + "\n    " * ("--" in term.rpartition("\n")[2]) + ")"
    return f"exact {term}" if hole.is_tactic else term


def helper_place(source: str, command_start: int) -> int:
    """Where lemmas go: at the start of a command's line, and above any line comments that belong to it."""
    place = source.rfind("\n", 0, command_start) + 1
    if source[place:command_start].strip():
        return command_start
    while place:
        above = source.rfind("\n", 0, place - 1) + 1
        line = source[above:place]
        if not line.lstrip().startswith("--") or "-/" in line:
            break
        place = above
    return place


def lemma_block(lemmas: tuple[str, ...], command: str) -> str:
    """The lemmas as they stand before `command`, at its indentation."""
    margin = command[: len(command) - len(command.lstrip(" "))]
    return "".join(textwrap.indent(lemma, margin) + "\n\n" for lemma in lemmas)
