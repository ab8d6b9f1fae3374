"""Lays out a prompt: what calls share comes first, and what does not fit is trimmed by one rule.

The rule: references get at most half of the room and are cut at their end; then background passages are
dropped, the last first. The problem and the text under judgement are never cut.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from models.exchange import Message
from worker.proof.sections import mark_for, quote
from worker.templates import Templates


class TooLong(Exception):
    """The parts of a prompt that may not be cut leave no room for the reply."""


@dataclass(frozen=True)
class Passage:
    label: str
    text: str


@dataclass(frozen=True)
class Prompt:
    template: str
    sections: Sequence[str]
    problem: str
    references: str
    background: Sequence[Passage]  # The most needed first.
    values: Mapping[str, object]

    def mark(self) -> str:
        return mark_for(self.sections, repr((self.problem, self.references, self.background, self.values)))

    def message(self, templates: Templates, room: int, follow_ups: Sequence[Mapping[str, object]]) -> Message:
        """Follow-ups are appended, so that the prompt before them is a prefix that caches can hit."""
        mark = self.mark()

        def render(template: str, values: Mapping[str, object]) -> str:
            return (
                templates.render(template, problem=self.problem, quote=quote, mark=mark, **values).strip()
                + "\n\n"
            )

        references = self.references.encode()[: room // 2].decode(errors="ignore")
        cut = references != self.references
        shared = render("base", {"references": references, "cut": cut})
        ending = "".join(render("follow_up", values) for values in follow_ups)
        for kept in range(len(self.background), -1, -1):
            trimmed = {"background": self.background[:kept], "omitted": len(self.background) - kept}
            content = shared + render(self.template, {**self.values, **trimmed}) + ending
            if len(content.encode()) <= room:
                return Message(role="user", content=content, shared=len(shared))
        raise TooLong
