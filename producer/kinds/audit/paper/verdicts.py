"""What the audit of a paper has found so far, part by part, at the lines of the user's files."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

from models.frozen import Json
from models.plural import counted
from models.store.stored_run import StoredRun
from producer.kinds.audit.findings import AuditFindings, PlacedGap
from producer.kinds.audit.paper.layout import PaperLayout
from producer.kinds.audit.paper.renumbering import renumbered, reworded
from producer.kinds.audit.wording import headline
from worker.documents.origins import Origins, Place
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.parts import Part, PartKind, Support
from worker.kinds.audit.paper.standings import FAULTS, Standing
from worker.kinds.audit.paper.state import PaperState
from worker.kinds.search.evidence import Evidence
from worker.proof.outline.records import Lines
from worker.proof.state.records import Gap, OutsideResult, Traced
from worker.proof.state.scrutiny import AuditOutcome, Scrutiny

MAX_NAMED = 12  # Results in one sentence.
UNFINISHED = "unfinished"
BY_YOUR_WORD = "Passed, given the objections that you set aside. This is not the judgement of models alone."
TONES = dict.fromkeys(FAULTS, "bad") | {
    Standing.PASSED: "good",
    Standing.CONDITIONAL: "warn",
    Standing.UNSUPPORTED: "warn",
    Standing.INCONCLUSIVE: "warn",
}
SUPPORTS = {
    Support.IMMEDIATE: "no proof of its own, and its auditors found that it needs none",
    Support.ENCLOSED: "a step of the proof that it stands in",
    Support.CITED: "offered as quoted from the literature",
    Support.CONJECTURE: "offered as open",
    Support.UNPROVED: "no proof is marked",
}


def named(labels: list[str]) -> str:
    more = len(labels) - MAX_NAMED
    return ", ".join(labels[:MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


Naming = Callable[[list[str]], str]  # Lists results, given by their labels, or other things.


class ResultVerdict:
    """The verdict on one part of a paper."""

    def __init__(self, number: int, part: Part, state: PaperState, origins: Origins) -> None:
        self.number, self.part = number, part  # From 1, in reading order.
        self._state, self._standings, self._origins = state, state.standings, origins
        self.anchor, self.label, self.title = f"result-{number}", part.label, part.title
        self.standing, self.support = state.standings.of(part.key), state.standings.support(part)
        self.word = self.standing or UNFINISHED
        self.tone = TONES.get(self.standing or Standing.CITED, "quiet")
        self.uses = self._labels(state.standings.uses(part.key))
        self.reused = bool((assignment := state.params.assignments.get(part.key)) and assignment.reused)

    def _labels(self, keys: Iterable[str]) -> list[str]:
        parts = (self._state.chart.parts[key] for key in keys)
        return [part.label for part in parts if part.is_claim]

    @property
    def is_result(self) -> bool:
        """Whether it is a claim that the paper asserts, or rests on."""
        unused = self.support is Support.CONJECTURE and not self._standings.is_used(self.part.key)
        return self.part.is_claim and not (unused and self.standing not in FAULTS)

    @cached_property
    def place(self) -> Place:
        """That of its statement, or of its first stretch."""
        lines = self._state.chart.paper.excerpt_lines((self.part.statement or self.part.text)[:1])
        return self._origins.places((lines[0], lines[-1]) if lines else self.part.statement[0])[0]

    @property
    def statement(self) -> str:
        return self._state.chart.paper.excerpt(self.part.statement)

    @property
    def text(self) -> str:
        return self._state.chart.paper.excerpt(self.part.text)

    @cached_property
    def found(self) -> AuditFindings:
        chart, key = self._state.chart, self.part.key
        lines = (self._origins.lines[abs(at) - 1] for at in chart.paper.excerpt_lines(self.part.text))
        origins = Origins.model_construct(file=self._origins.file, lines=tuple(lines))

        def placed(said: str, spans: list[Lines]) -> str:
            if not all(1 <= first <= last <= len(origins.lines) for first, last in spans):
                return said
            return f"{said} [{', '.join(str(each).rpartition('/')[2] for each in origins.places(*spans))}]"

        scrutiny = self._standings.audits.get(key, Scrutiny())
        scrutiny = renumbered(scrutiny, lambda text: reworded(text, chart.parts, placed))
        return AuditFindings(origins, scrutiny, (self.place,), tuple(self._standings.graph.findings[key]))

    @cached_property
    def blocked_by(self) -> list[str]:
        return self._labels(self._standings.blocked_by(self.part.key))

    @cached_property
    def falls_with_it(self) -> list[str]:
        return self._labels(self._standings.falls_with(self.part.key))

    @cached_property
    def conditions(self) -> list[str]:
        return self._standings.conditions(self.part.key)

    @cached_property
    def set_aside(self) -> list[str]:
        return self._standings.set_aside(self.part.key)

    @cached_property
    def objections(self) -> dict[str, Gap]:
        """By id, the findings that stand."""
        shown = {each.gap.id: each.gap for each in self.found.gaps}
        found = self._standings.findings(self.part.key)
        return {name: shown.get(name, gap) for name, gap in found.items() if gap.stands}

    @property
    def standing_ids(self) -> list[str]:
        return list(self.objections)

    @property
    def distinct_gaps(self) -> list[PlacedGap]:
        """For a short account: the first gap at each place that was not dismissed, and any with an answer."""
        first: dict[object, PlacedGap] = {}
        for placed in self.found.gaps:
            if placed.gap.answer:
                first.setdefault(placed.gap.id, placed)
            elif placed.gap.stands or not (placed.gap.serious or placed.gap.set_aside):
                first.setdefault(placed.gap.lines, placed)
        return list(first.values())

    @property
    def _on_authority(self) -> list[str]:
        passes = "passes" if self.standing in (Standing.PASSED, Standing.CITED) else "is judged"
        return (
            [f"It {passes} on your authority: you set aside {named(self.set_aside)}."]
            if self.set_aside
            else []
        )

    def summary(self, named: Naming = named) -> list[str]:
        support, conditions = SUPPORTS.get(self.support), named(self.conditions)
        lines = (
            "It rests on itself, through a circle of uses." if self.standing is Standing.CIRCULAR else "",
            f"{support.capitalize()}." if support else "",
            *self.found.summary(),
            "Its auditors differ on whether it is asserted."
            if self._standings.is_disputed(self.part.key)
            else "",
            f"It needs outside results that nobody confirmed: {conditions}." if conditions else "",
            f"It rests on what did not pass: {named(self.blocked_by)}." if self.blocked_by else "",
            f"What falls with it: {named(self.falls_with_it)}." if self.falls_with_it else "",
            *self._on_authority,
        )
        return list(filter(None, lines))

    def described(self) -> Json:
        """The fields that it has before it is audited."""
        return {
            "label": self.label,
            "name": self.part.name,
            "file": self.place.file,
            "lines": [self.place.first, self.place.last],
            "support": self.support,
            "uses": self.uses,
            "reused": self.reused,
        }

    def fields(self) -> Json:
        return (
            self.described()
            | {"outcome": self.standing, "audit": self.found.scrutiny.outcome}
            | {"conditional": [{"name": name} for name in self.conditions], "waived": self.set_aside}
            | {"blocked_by": self.blocked_by, "falls_with_it": self.falls_with_it}
            | self.found.fields()
            | {"summary": [*self.found.summary(), *self._on_authority]}
        )


class Verdicts:
    def __init__(self, state: PaperState, layout: PaperLayout) -> None:
        self.state, self.layout, self.origins = state, layout, layout.origins_of(state.params)
        self.parts = [ResultVerdict(at, part, state, self.origins) for at, part in enumerate(state.scope, 1)]
        claims = [each for each in self.parts if each.is_result]
        self.results = claims or [each for each in self.parts if each.part.kind is not PartKind.OVERVIEW]
        self.passages = sorted({*self.parts} - {*self.results}, key=lambda each: each.number)
        self.outcome = state.outcome if state.params.parts else None
        self.warnings = list(dict.fromkeys((*layout.warnings, *state.params.notes)))
        self.conditions = list(dict.fromkeys(name for each in self.parts for name in each.conditions))
        self.set_aside = list(dict.fromkeys(name for each in self.parts for name in each.set_aside))

    @classmethod
    def of(cls, run: StoredRun) -> "Verdicts":
        state = PaperState(PaperParams.model_validate(run.spec.params), run.results())
        return cls(state, PaperLayout.model_validate(run.material()))

    @property
    def headline(self) -> str:
        if self.outcome is AuditOutcome.PASSED and self.set_aside:
            return BY_YOUR_WORD
        clear = self.outcome and not (self.faulty or self.state.params.paper.unread)
        return headline(self.outcome, conditional=bool(clear and self.conditions))

    @cached_property
    def outside(self) -> list[OutsideResult]:
        audits = (self.state.audits.get(each.part.key) for each in self.parts)
        return [result for scrutiny in audits if scrutiny for result in scrutiny.outside]

    @property
    def faulty(self) -> list[ResultVerdict]:
        """The parts that have a fault of their own."""
        return [each for each in self.parts if each.standing in FAULTS]

    @property
    def slips(self) -> list[PlacedGap]:
        """The minor gaps and the answered ones in all other parts."""
        return [gap for each in self.parts if each.standing not in FAULTS for gap in each.distinct_gaps]

    def summary(self, named: Naming = named) -> list[str]:
        def tally(parts: list[ResultVerdict], noun: str) -> list[str]:
            counts = Counter(each.word for each in parts)
            words = ", ".join(f"{counts[word]:,} {word}" for word in (*Standing, UNFINISHED) if counts[word])
            return [f"{counted(len(parts), noun)}: {words}."] if parts else []

        params = self.state.params
        lines = [*tally(self.results, "result"), *tally(self.passages, "other passage"), *self.layout.scope]
        if params.transcribed or not params.pictures:
            lines += (f"{each} So the paper cannot pass." for each in params.paper.unread)
        if self.layout.earlier:
            lines.append(
                f"Verdicts reused from {self.layout.earlier}: {sum(each.reused for each in self.parts):,}."
            )
        if traced := Counter(each.checked.finding for each in self.outside if each.checked):
            found = ", ".join(f"{traced[each]:,} {each}" for each in Traced if traced[each])
            lines.append(f"Checks of outside results at their sources: {found}.")
        if self.conditions:
            lines.append(f"Nobody confirmed {named(self.conditions)}. Give the sources with `--reference`.")
        if self.set_aside:
            leaning = named([each.label for each in self.parts if each.set_aside])
            lines.append(f"You set aside {named(self.set_aside)}. These rest on your authority: {leaning}.")
        return lines

    def fields(self) -> Json:
        parts = {each.label: each.fields() for each in self.parts}

        def gathered(name: str) -> list[Json]:
            return [{"result": label} | one for label, each in parts.items() for one in each[name]]

        held = {level for each in parts.values() for level in each["evidence"]}
        return {
            "evidence": [level for level in Evidence if level in held],
            "summary": self.summary(),
            "results": [parts[each.label] for each in self.results],
            "passages": [parts[each.label] for each in self.passages],
            "gaps": gathered("gaps"),
            "counterexamples": gathered("counterexamples"),
            "outside_results": gathered("outside_results"),
            "conditional": [{"name": name} for name in self.conditions],
            "waived": self.set_aside,
            "warnings": self.warnings,
            "from": self.layout.earlier,
        }
