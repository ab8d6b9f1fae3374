"""Lays out a prompt: what calls share comes first, and what does not fit is trimmed by one rule.

The rule: references get at most half of the room; background passages are then taken in order of need, each
whole or not at all. The problem and the text under judgement are never cut. References that would not fit
go into a library when the run is drafted, so only a run of an earlier release has them cut at their end.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from models.exchange import Message
from worker.planning.templates import Templates
from worker.proof.replies.sections import mark_for, quote
from worker.proof.roles.library import LOOKUP, Catalogue
from worker.proof.state.records import Computation


class TooLong(Exception):
    """The parts of a prompt that may not be cut leave no room for the reply."""


@dataclass(frozen=True)
class Passage:
    label: str
    text: str


@dataclass(frozen=True)
class Exhibits:
    """What we attach to a text, and its author cannot forge. It is never cut."""

    computations: Sequence[Computation] = ()
    sources: Sequence[Passage] = ()  # The references around each outside result, under that result's name.
    assumed: Sequence[str] = ()  # The names of those that the user lets it assume.
    lines: Sequence[tuple[int, int] | None] = ()  # Where the text holds each program, if it does.


@dataclass(frozen=True)
class Prompt:
    template: str
    sections: Sequence[str]
    problem: str
    references: str
    background: Sequence[Passage]  # The most needed first.
    values: Mapping[str, object]
    exhibits: Exhibits | None = None
    library: Catalogue | None = None

    def mark(self) -> str:
        quoted = (self.problem, self.references, self.background, self.values, self.exhibits, self.library)
        return mark_for(self.sections, repr(quoted))

    def message(self, templates: Templates, room: int, follow_ups: Sequence[Mapping[str, object]]) -> Message:
        """The prompt as sent. Follow-ups are appended, so that caches can hit the prefix before them."""
        mark = self.mark()

        def render(template: str, **values: object) -> str:
            text = templates.render(template, problem=self.problem, quote=quote, mark=mark, **values).strip()
            return text and text + "\n\n"

        references = self.references.encode()[: room // 2].decode(errors="ignore")
        shared = render("base", references=references, cut=references != self.references)
        # Templates of their own, so that a user's older prompt for the task cannot leave them out.
        ending = render("library", library=self.library) if self.library else ""
        ending += render("exhibits", exhibits=self.exhibits) if self.exhibits else ""
        ending += "".join(
            render(LOOKUP if each["step"] == LOOKUP else "follow_up", **each) for each in follow_ups
        )

        def whole(kept: Sequence[Passage]) -> str:
            omitted = len(self.background) - len(kept)
            return shared + render(self.template, background=kept, omitted=omitted, **self.values) + ending

        spare = room - len(whole(()).encode())
        if spare < 0:
            raise TooLong
        kept = []
        for passage in self.background:
            if (size := len(f"\n{quote(passage.label, passage.text)}\n".encode())) <= spare:
                kept.append(passage)
                spare -= size
        return Message(role="user", content=whole(kept), shared=len(shared))
