"""One result of a paper."""

from dataclasses import dataclass, field

from producer.inputs.paper.blocks import Block, Span
from worker.kinds.audit.standings import Support

AUDITED = (Support.PROVED, Support.IMMEDIATE)


@dataclass(eq=False)
class PaperResult:
    """A statement with its proofs and uses. It is filled in while its paper is read, and then left alone."""

    block: Block
    label: str = ""  # Its own, or else its name. No two are the same.
    support: Support = Support.UNPROVED
    proofs: list[Span] = field(default_factory=list)
    parent: "PaperResult | None" = None  # The result in whose proof it is stated.
    restates: "PaperResult | None" = None  # Word for word or not.
    uses: "list[PaperResult]" = field(default_factory=list)
    mentions: "list[PaperResult]" = field(default_factory=list)  # Cited for its wording, and not assumed.
    # Unproved steps of a proof around it that it cites. Its auditors check them as its own.
    quotes: "list[PaperResult]" = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # What it cites, and the paper does not hold.

    @property
    def name(self) -> str:
        return self.block.name

    @property
    def start(self) -> int:
        return self.block.span.start

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.block.span, *self.proofs

    @property
    def last_start(self) -> int:
        """Where its statement or its last proof starts, whichever comes later."""
        return max(self.spans).start

    @property
    def original(self) -> "PaperResult":
        return self.restates if self.restates and self.support is Support.RESTATEMENT else self

    @property
    def ancestors(self) -> "list[PaperResult]":
        """The results in whose proofs it is stated, the innermost first."""
        found: list[PaperResult] = []
        current = self
        while current.parent and current.parent is not self and current.parent not in found:
            found.append(current := current.parent)
        return found
