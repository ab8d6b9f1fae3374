"""What `producer write` asks for: a paper on a result that a search has accepted."""

from models.frozen import Frozen
from worker.proof.state.records import Candidate, Claim, OutsideResult

MATCH = "@p00"  # The key of the part that sets the paper beside that result.


class Entry(Frozen):
    """A work that the paper may cite."""

    key: str
    text: str  # As the bibliography prints it.


class Given(Frozen):
    """An outside result of the accepted text."""

    result: OutsideResult
    entry: str = ""  # The key of the work in which it was confirmed.
    place: str = ""


class Commission(Frozen):
    search: str  # The run's id.
    problem: str
    accepted: Candidate
    outside: tuple[Given, ...] = ()
    entries: tuple[Entry, ...] = ()
    notice: str = ""  # Printed under the title.

    @property
    def partial(self) -> bool:
        return self.accepted.claim is Claim.PARTIAL

    @property
    def conditions(self) -> list[OutsideResult]:
        return [each.result for each in self.outside if not each.result.source.confirmed]
