"""An arm's counts over a set of trials."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from models.billing.pricing import Rates
from models.exchange import Finish, Usage
from producer.kinds.sweep.findings import Comparison, ItemRow, TrialOutcome
from worker.kinds.sweep.samples import Sample
from worker.kinds.sweep.trial import total_usage


def share(count: float, total: int) -> float:
    return count / total if total else 0.0


@dataclass(frozen=True)
class Tally:
    outcomes: Sequence[TrialOutcome]

    @classmethod
    def of(cls, arm: str, rows: Iterable[ItemRow]) -> "Tally":
        return cls([outcome for row in rows for outcome in row.outcomes[arm]])

    @cached_property
    def verdicts(self) -> Counter[Comparison]:
        return Counter(outcome.verdict for outcome in self.outcomes)

    @cached_property
    def scored(self) -> list[TrialOutcome]:
        return [outcome for outcome in self.outcomes if outcome.verdict is not Comparison.MISSING]

    @cached_property
    def samples(self) -> list[Sample]:
        return [sample for outcome in self.outcomes for sample in outcome.samples]

    @cached_property
    def replies(self) -> list[Sample]:
        return [sample for sample in self.samples if not sample.failure]

    @cached_property
    def tokens(self) -> Usage:
        return total_usage([sample.usage for sample in self.samples if sample.usage])

    @property
    def accuracy(self) -> float | None:
        return self.verdicts[Comparison.RIGHT] / len(self.scored) if self.scored else None

    @property
    def calls(self) -> int:
        return sum(sample.calls for sample in self.samples)

    @property
    def coverage(self) -> float:
        covered = sum(any(sample.right for sample in outcome.samples) for outcome in self.scored)
        return share(covered, len(self.scored))

    @property
    def lost_to_cap(self) -> float:
        lost = (outcome for outcome in self.scored if outcome.verdict is not Comparison.RIGHT)
        cut = sum(any(sample.finish is Finish.LENGTH for sample in outcome.samples) for outcome in lost)
        return share(cut, len(self.scored))

    def usd(self, rates: Rates) -> Decimal:
        """With no cache hits, since which call hits depends on the order in which they were sent."""
        return rates.cost(Usage(miss=self.tokens.input, output=self.tokens.output))
