"""Compares the sweeps of several runs on the items that they share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from models.errors import UserError
from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.pipeline import analyse
from producer.kinds.sweep.analysis.ranking import rankings
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.comparing.changes import Changes, changes
from producer.kinds.sweep.output.fields import identity, ranking_fields
from producer.kinds.sweep.results.figures import names
from producer.kinds.sweep.results.findings import Ranking
from producer.kinds.sweep.results.labels import run_title

CHANGE_COLUMNS = (
    *("item", "group", "reference", "change", "before", "after"),
    *("right_before", "right_after", "answer_before", "answer_after"),
)


@dataclass(frozen=True)
class RunComparison:
    runs: Sequence[StoredRun]
    results: list[SweepResult]  # The sweeps of all the runs, in order.
    run_ids: list[str]  # For each of them.
    rankings: list[Ranking]  # Those that span runs.
    changes: list[list[Changes]]  # For each ranking.
    warnings: list[str]

    @property
    def simulated(self) -> bool:
        return any(run.simulated for run in self.runs)

    def changed_rows(self) -> Iterator[Json]:
        for pair in (pair for pairs in self.changes for pair in pairs):
            for change in pair.items:
                item, how = change.item, "gained" if change.after > change.before else "lost"
                values = (
                    *(item.id, item.group, item.reference, how, pair.before.label, pair.after.label),
                    *(change.before, change.after, change.answer_before, change.answer_after),
                )
                yield dict(zip(CHANGE_COLUMNS, values, strict=True))

    def fields(self) -> Json:
        """The `--json` object."""
        return {
            "runs": [{"run": run.id, "title": run.title, "simulated": run.simulated} for run in self.runs],
            "simulated": self.simulated,
            "sweeps": [
                {"run": run, "title": result.title, "warnings": result.warnings} | identity(result)
                for run, result in zip(self.run_ids, self.results, strict=True)
            ],
            "comparisons": [ranking_fields(ranking, self.results) for ranking in self.rankings],
            "changes": [
                {"before": pair.before.label, "after": pair.after.label}
                | {"gained": pair.gained, "lost": pair.lost, "p_value": pair.p_value}
                for pairs in self.changes
                for pair in pairs
            ],
            "changed_items": list(self.changed_rows()),
            "warnings": self.warnings,
        }


def _run_labels(runs: Sequence[StoredRun]) -> list[str]:
    """Each run's own name. Empty if it has none: its settings then tell it from the others."""
    titles = Counter(run.title for run in runs)
    unnamed = (run.title == run_title([result.sweep for result in analyse(run).sweeps]) for run in runs)
    return [
        "" if plain else run.title if titles[run.title] == 1 else f"{run.title} {run.id[-4:]}"
        for run, plain in zip(runs, unnamed, strict=True)
    ]


def compare_runs(runs: Sequence[StoredRun]) -> RunComparison:
    if len({run.id for run in runs}) < max(2, len(runs)):
        raise UserError("Name two or more different runs. `producer runs` lists them.")
    members = [
        (run.id, label, result)
        for run, label in zip(runs, _run_labels(runs), strict=True)
        for result in analyse(run).sweeps
    ]
    run_ids, results = [run for run, _, _ in members], [result for _, _, result in members]
    every = rankings(results, [(run, label) for run, label, _ in members])
    shared = [ranking for ranking in every if len({run_ids[number] for number in ranking.sweeps}) > 1]
    if not shared:
        hint = "Sweep them with the same suite, data and --seed."
        if any(not item.prompt for result in results for item in result.items.items):
            hint = (
                "Items without a question match only if varied keys agree on every id. If these are one "
                "suite, import them again with their questions."
            )
        raise UserError(f"These runs have no finished item in common. {hint}")
    compared = {number for ranking in shared for number in ranking.sweeps}
    left = [f"{result.title} in {run}" for at, (run, _, result) in enumerate(members) if at not in compared]
    warnings = [f"Left out, for want of items in common with another run: {names(left)}."] if left else []
    if 0 < len(pretend := [run.id for run in runs if run.simulated]) < len(runs):
        warnings.append(f"Simulated results are mixed with real ones: {names(pretend)}.")
    found = [list(changes(ranking, results, run_ids)) for ranking in shared]
    return RunComparison(runs, results, run_ids, shared, found, warnings)
