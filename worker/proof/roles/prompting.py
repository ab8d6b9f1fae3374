"""Lays out the first turn of a conversation: what conversations share, the task, and the tools on offer.

Background passages are taken in order of need, each whole or not at all. Nothing else is ever cut.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from models.exchange import Message
from models.frozen import Json
from worker.proof.replies.sections import mark_for, quote
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.tools import LOOKUP, Tool
from worker.proof.state.bank import lines_of
from worker.proof.state.citations import passage
from worker.proof.state.records import Candidate, Computation, Source

BACKGROUND_SHARE = 0.75  # Background fills the room this far at most, and leaves the rest to later turns.
USE_SANDBOX = ("computation", "counterexample")  # The sections of an answer that may hold a program.


class TooLong(Exception):
    """A conversation leaves no room for the reply."""


@dataclass(frozen=True)
class Passage:
    label: str
    text: str


@dataclass(frozen=True)
class Exhibits:
    """What we attach to a text, and its author cannot forge."""

    computations: Sequence[Computation] = ()
    sources: Sequence[Passage] = ()  # The references around each outside result, under that result's name.
    assumed: Sequence[str] = ()  # The names of those that the user lets it assume.
    lines: Sequence[tuple[int, int] | None] = ()  # Where the text holds each program, if it does.


def _exhibits(asker: Asker, role: Role, text: Candidate) -> Exhibits | None:
    """The real output of a text's programs, and what the references say around its citations."""
    references = asker.setup.references
    found = [Passage(each.name, passage(each, references)) for each in text.outside if not each.found_in]
    if library := asker.library(role):
        shelved = (each for each in text.outside if each.found_in or not each.quotation)
        found += (Passage(each.name, library.exhibit(each)) for each in shelved)
    sources = tuple(each for each in found if each.text)
    assumed = tuple(each.name for each in text.outside if each.source is Source.ASSUMED)
    if not (text.computations or sources or assumed):
        return None
    lines = tuple(lines_of(text, each) for each in text.computations)
    return Exhibits(text.computations, sources, assumed, lines)


def numbered(text: str) -> str:
    return "\n".join(f"{number}| {line}" for number, line in enumerate(text.split("\n"), 1))


def render(asker: Asker, template: str, mark: str, values: Mapping[str, object]) -> str:
    text = asker.templates.render(template, problem=asker.problem, quote=quote, mark=mark, **values).strip()
    return text and text + "\n\n"


@dataclass(frozen=True)
class Task:
    """What a role is asked to do."""

    template: str
    sections: Sequence[str]  # Of its answer.
    tools: Sequence[Tool]
    values: Mapping[str, object]
    background: Sequence[Passage] = ()  # The most needed first.
    judged: Candidate | None = None  # The text under judgement, whose exhibits are attached.

    @property
    def tags(self) -> tuple[str, ...]:
        return (*self.sections, *(tool.tag for tool in self.tools))

    def first_turn(self, asker: Asker, role: Role, room: int, mark: str | None) -> tuple[Message, str]:
        """The message, and the suffix of its tags. Once a reply has come, `mark` is the one that it had."""
        references = asker.setup.references if LOOKUP in self.tools or asker.opening else ""
        paper = asker.opening.paper if asker.opening else None
        part = asker.opening.part() if asker.opening and asker.opening.part else None
        computes = any(section in USE_SANDBOX for section in self.sections)
        values = {**self.values, **asker.sandbox(role, survey=computes), "checklist": asker.setup.checklist}
        values["has_references"] = bool(references or asker.setup.shelves)
        values["part"] = part and part["part"]
        exhibits = _exhibits(asker, role, self.judged) if self.judged else None
        attached: dict[str, Json] = {"exhibits": {"exhibits": exhibits}} if exhibits else {}
        for tool in self.tools:
            if allowance := tool.allowance(asker):
                attached[f"{tool.tag}_offer"] = tool.describe(asker, role) | {"allowance": allowance}
        if mark is None:
            quoted = to_json(
                (asker.problem, paper, part, references, self.background, values, attached), fallback=str
            )
            mark = mark_for(self.tags, quoted.decode())
        shared = render(asker, "paper" if paper else "base", mark, {"references": references} | (paper or {}))
        lead = shared + render(asker, "paper_part", mark, part) if part else shared
        ending = "".join(render(asker, template, mark, given) for template, given in attached.items())

        def whole(kept: Sequence[Passage]) -> str:
            background = {"background": kept, "omitted": len(self.background) - len(kept)}
            return lead + render(asker, self.template, mark, values | background) + ending

        if (needed := len((text := whole(())).encode())) > room:
            raise TooLong
        kept, spare = [], int(room * BACKGROUND_SHARE) - needed
        for each in self.background:
            if (size := len(f"\n{quote(each.label, each.text)}\n".encode())) <= spare:
                kept.append(each)
                spare -= size
        content = whole(kept) if kept else text
        return Message(role="user", content=content, shared=len(shared), pictures=asker.pictures), mark
