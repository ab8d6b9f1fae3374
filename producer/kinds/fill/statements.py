"""A benchmark's statements: which are proved, and what each cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from models.billing.money import exact
from models.frozen import Json
from models.plural import counted
from producer.text.shares import percent
from worker.kinds.fill.state import FillState
from worker.kinds.fill.workload import Broken, Place
from worker.proof.lean.commands import Written
from worker.proof.lean.holes import HoleKind

if TYPE_CHECKING:
    from producer.kinds.fill.findings import HoleReport

PROVED, ERROR = "proved", "error"


@dataclass(frozen=True)
class Statement:
    name: str
    file: str
    line: int | None
    status: str  # `PROVED`, `ERROR`, or that of a hole which is not filled.
    holes: Sequence["HoleReport"] = ()
    answer: str | None = None

    @property
    def proved(self) -> bool:
        return self.status == PROVED

    @property
    def calls(self) -> int:
        return sum(each.spend.calls for each in self.holes if each.spend)

    @property
    def usd(self) -> Decimal:
        return sum((each.usd for each in self.holes), Decimal(0))

    @property
    def usd_at_most(self) -> Decimal:
        return sum((each.usd_at_most for each in self.holes), Decimal(0))

    def fields(self) -> Json:
        authors = {each.by for each in self.holes}
        return {
            "name": self.name,
            "file": self.file,
            "line": self.line,
            "status": self.status,
            "by": ("model" if "model" in authors else "automation") if self.proved else None,
            "answer": self.answer,
            "calls": self.calls,
            "usd": exact(self.usd),
            "usd_at_most": exact(self.usd_at_most),
        }


def _is_statement(broken: Broken) -> bool:
    return broken.fault is None or Written(broken.text).keyword in ("theorem", "lemma", "example")


def statements(state: FillState, holes: Sequence["HoleReport"]) -> list[Statement]:
    """Each declaration with a proof to find. One that does not compile counts too, as not proved."""
    work, by_place = state.work, dict[Place, list["HoleReport"]]()
    for each in (each for each in holes if each.hole.kind is not HoleKind.DEFINITION):
        by_place.setdefault(work.place(each.hole), []).append(each)
    answers: dict[Place, list[str]] = {}
    for supplied in state.answers:
        answers.setdefault(work.place(supplied.owner), []).append(supplied.answer.answer)
    found = []
    for place, own in by_place.items():
        left = next((each.status.value for each in own if each.status != "filled"), None)
        status = left or (PROVED if place in state.accepted else "conditional")
        found.append(
            Statement(own[0].hole.name, *place, status, own, "\n".join(answers.get(place, ())) or None)
        )
    order = {each.name: at for at, each in enumerate(work.params.files)}
    whole = {each.name for each in work.params.files if each.whole}
    for broken in (each for each in work.broken if each.file in whole and _is_statement(each)):
        found.append(
            Statement((broken.fault and broken.fault.name) or broken.file, broken.file, broken.line, ERROR)
        )
    return sorted(found, key=lambda each: (order[each.file], each.line or 0))


def tally(found: Sequence[Statement]) -> str:
    proved = sum(each.proved for each in found)
    return f"Proved {proved:,} of {counted(len(found), 'statement')} ({percent(proved / len(found))})."
