"""Which model plays which role, at what effort and with what output cap."""

from enum import StrEnum

from models.frozen import Frozen

BYTES_PER_TOKEN = 3  # About right for LaTeX and for Chinese; English prose takes fewer tokens.


class Role(StrEnum):
    STATEMENT = "statement"
    EXPLORER = "explorer"
    DEEP_EXPLORER = "deep-explorer"
    HUNTER = "hunter"
    AUDITOR = "auditor"
    CHECKER = "checker"  # Of objections and certificates.
    FINAL_AUDITOR = "final-auditor"
    MANAGER = "manager"
    WRITER = "writer"
    FORMALIZER = "formalizer"


class Part(Frozen):
    model: str  # An alias in the run's spec.
    effort: str
    light_effort: str  # For calls that only put a reply into shape.
    max_tokens: int
    context: int

    @property
    def room(self) -> int:
        """The bytes of prompt that leave the whole output cap free."""
        return (self.context - self.max_tokens) * BYTES_PER_TOKEN


class Cast(Frozen):
    parts: dict[Role, tuple[Part, ...]]

    def part(self, role: Role, seat: int = 0) -> Part:
        """Seats take a role's models in turn."""
        return self.parts[role][seat % len(self.parts[role])]
