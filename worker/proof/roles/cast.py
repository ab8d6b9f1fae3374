"""Which model plays which role, at what effort and with what output cap."""

from collections.abc import Mapping
from enum import StrEnum
from operator import not_

from pydantic import Field

from models.frozen import Frozen
from models.spec import ModelSpec

BYTES_PER_TOKEN = 3  # About right for LaTeX and for Chinese; English prose takes fewer tokens.
# A default cap takes at most this share of the context, so that one role can read what another wrote.
# Any cap leaves the same share to the prompt.
CONTEXT_SHARE = 3


def largest_cap(model: ModelSpec) -> int:
    return min(model.max_output, model.context - model.context // CONTEXT_SHARE)


class Role(StrEnum):
    STATEMENT = "statement"
    DIRECT = "direct"  # The author of the first attempt.
    EXPLORER = "explorer"
    DEEP_EXPLORER = "deep-explorer"
    HUNTER = "hunter"
    AUDITOR = "auditor"
    CHECKER = "checker"  # Of objections and certificates.
    FINAL_AUDITOR = "final-auditor"
    MANAGER = "manager"
    WRITER = "writer"
    FORMALIZER = "formalizer"
    MAPPER = "mapper"  # Of a paper, and of what an edit touches.
    TRANSCRIBER = "transcriber"
    REPAIRER = "repairer"
    REPORTER = "reporter"  # The writer of a referee's report.


# The roles that get hosted search. A page can steer a model, so none of them gives a verdict or has a shell.
SEARCHERS = (Role.DIRECT, Role.EXPLORER)


class RoleSettings(Frozen):
    model: str  # An alias in the run's spec.
    effort: str
    light_effort: str  # For calls that only put a reply into shape.
    max_tokens: int
    context: int
    searches: int = Field(default=0, exclude_if=not_)  # Hosted ones, for each call.

    @property
    def room(self) -> int:
        """The bytes of prompt that leave the whole output cap free."""
        return (self.context - self.max_tokens) * BYTES_PER_TOKEN

    def capped(self, tokens: int) -> "RoleSettings":
        return self.model_copy(update={"max_tokens": min(self.max_tokens, tokens)})


class Cast(Frozen):
    parts: dict[Role, tuple[RoleSettings, ...]]

    def part(self, role: Role, seat: int = 0) -> RoleSettings:
        """The settings of a role in a seat. Seats take the role's models in turn."""
        return self.parts[role][seat % len(self.parts[role])]

    def within(self, models: Mapping[str, ModelSpec]) -> "Cast":
        """The cast under its models' present limits, since a resume reads them from the config again."""

        def fitted(part: RoleSettings) -> RoleSettings:
            if (model := models.get(part.model)) is None:
                return part
            limits = {"context": model.context, "searches": part.searches and model.max_searches}
            return part.capped(largest_cap(model)).model_copy(update=limits)

        return Cast(parts={role: tuple(map(fitted, parts)) for role, parts in self.parts.items()})
