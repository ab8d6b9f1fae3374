"""What the audit of a paper has found so far, result by result."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from models.frozen import Json
from models.plural import counted
from models.store.stored_run import StoredRun
from producer.kinds.audit.findings import AuditFindings, PlacedGap
from producer.kinds.audit.paper.layout import LayoutEntry, PaperLayout
from producer.kinds.audit.paper.plan import SUPPORTS, called, described
from producer.kinds.audit.paper.renumbering import renumbered
from producer.kinds.audit.wording import headline
from worker.kinds.audit.paper import PaperParams, scrutinies_of
from worker.kinds.audit.standings import FAULTS, ResultNode, Standing, Standings
from worker.kinds.search.evidence import Evidence
from worker.proof.state.scrutiny import AuditOutcome, Scrutiny

MAX_NAMED = 12  # Results in one sentence.
UNFINISHED = "unfinished"
TONES = dict.fromkeys(FAULTS, "bad") | {
    Standing.PASSED: "good",
    Standing.CONDITIONAL: "warn",
    Standing.UNSUPPORTED: "warn",
    Standing.INCONCLUSIVE: "warn",
}


def named(labels: list[str]) -> str:
    more = len(labels) - MAX_NAMED
    return ", ".join(labels[:MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


@dataclass(frozen=True)
class ResultVerdict:
    """The verdict on one result of a paper."""

    number: int  # From 1, in reading order.
    node: ResultNode
    entry: LayoutEntry
    found: AuditFindings
    standings: Standings

    @property
    def title(self) -> str:
        return called(self.node, self.entry)

    @property
    def anchor(self) -> str:
        return f"result-{self.number}"

    @property
    def standing(self) -> Standing | None:
        return self.standings.of(self.node.label)

    @property
    def word(self) -> str:
        return self.standing or UNFINISHED

    @property
    def tone(self) -> str:
        return TONES.get(self.standing or Standing.CITED, "quiet")

    @cached_property
    def blocked_by(self) -> list[str]:
        return self.standings.blocked_by(self.node.label)

    @cached_property
    def falls_with_it(self) -> list[str]:
        return self.standings.falls_with(self.node.label)

    @cached_property
    def conditions(self) -> list[str]:
        return self.standings.conditions(self.node.label)

    @property
    def distinct_gaps(self) -> list[PlacedGap]:
        """The first gap at each place, of those that were not dismissed. They make a short account."""
        first: dict[object, PlacedGap] = {}
        for placed in self.found.gaps:
            if placed.gap.stands or not placed.gap.serious:
                first.setdefault(placed.gap.lines, placed)
        return list(first.values())

    def summary(self) -> list[str]:
        support = SUPPORTS.get(self.node.support)
        conditions = named(self.conditions)
        lines = (
            "It rests on itself, through a circle of uses." if self.standing is Standing.CIRCULAR else "",
            f"{support.capitalize()}." if support else "",
            *self.found.summary(),
            f"It needs outside results that nobody confirmed: {conditions}." if conditions else "",
            f"It rests on what did not pass: {named(self.blocked_by)}." if self.blocked_by else "",
            f"What falls with it: {named(self.falls_with_it)}." if self.falls_with_it else "",
        )
        return list(filter(None, lines))

    def fields(self) -> Json:
        return (
            described(self.node, self.entry)
            | {"outcome": self.standing, "audit": self.found.scrutiny.outcome}
            | {"conditional": [{"name": name} for name in self.conditions]}
            | {"blocked_by": self.blocked_by, "falls_with_it": self.falls_with_it}
            | self.found.fields()
        )


class Verdicts:
    def __init__(self, run: StoredRun) -> None:
        nodes, closed = PaperParams.model_validate(run.spec.params).results, scrutinies_of(run)
        self.layout, standings = PaperLayout.model_validate(run.material()), Standings(nodes, closed)
        self.results: list[ResultVerdict] = []
        for number, node in enumerate(nodes, 1):
            entry = self.layout.entries[node.label]
            scrutiny = renumbered(closed[node.lane], entry.origins) if node.lane in closed else Scrutiny()
            found = AuditFindings(entry.origins, scrutiny, (entry.place,))
            self.results.append(ResultVerdict(number, node, entry, found, standings))
        finished = all(node.lane in closed for node in nodes if node.lane)
        self.outcome: AuditOutcome | None = standings.outcome if finished else None
        self.headline = headline(self.outcome, conditional=standings.only_conditional)
        self.conditions = list(dict.fromkeys(name for each in self.results for name in each.conditions))

    @property
    def faulty(self) -> list[ResultVerdict]:
        """The results that have a fault of their own."""
        return [each for each in self.results if each.standing in FAULTS]

    @property
    def slips(self) -> list[PlacedGap]:
        """The minor gaps in all other results."""
        return [gap for each in self.results if each.standing not in FAULTS for gap in each.distinct_gaps]

    def summary(self) -> list[str]:
        counts = Counter(each.word for each in self.results)
        tally = ", ".join(f"{counts[word]:,} {word}" for word in (*Standing, UNFINISHED) if counts[word])
        lines = [f"{counted(len(self.results), 'result')}: {tally}.", *self.layout.scope]
        if self.layout.earlier:
            reused = sum(each.entry.reused for each in self.results)
            lines.append(f"Verdicts reused from {self.layout.earlier}: {reused:,}.")
        if self.conditions:
            lines.append(f"Nobody confirmed {named(self.conditions)}. Give the sources with `--reference`.")
        return lines

    def fields(self) -> Json:
        results = [each.fields() for each in self.results]

        def gathered(name: str) -> list[Json]:
            return [{"result": each["label"]} | one for each in results for one in each[name]]

        held = {level for each in results for level in each["evidence"]}
        return {
            "evidence": [level for level in Evidence if level in held],
            "summary": self.summary(),
            "results": results,
            "gaps": gathered("gaps"),
            "counterexamples": gathered("counterexamples"),
            "conditional": [{"name": name} for name in self.conditions],
            "warnings": list(self.layout.warnings),
            "from": self.layout.earlier,
        }
