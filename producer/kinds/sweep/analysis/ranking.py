"""Ranks all the arms of the sweeps that share items: one front, paired tests, one recommendation."""

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from models.exchange import SERVER_DEFAULT
from producer.kinds.sweep.analysis.recommendation import recommend
from producer.kinds.sweep.analysis.shared_items import Places, groups
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.options.choices import DEFAULT_TIER, shipped
from producer.kinds.sweep.results.cut_replies import TOO_MANY
from producer.kinds.sweep.results.figures import names
from producer.kinds.sweep.results.findings import ArmResult, ArmStanding, Ranking, Unit
from producer.kinds.sweep.results.labels import WIDTH, differences
from producer.kinds.sweep.scoring.bootstrap import on_front
from producer.kinds.sweep.scoring.by_item import ByItem
from producer.kinds.sweep.scoring.columns import NOISE
from producer.text.shares import percent
from producer.text.terminal import one_line

# Two seeds draw a few items in common by chance. Comparing on those alone would waste the rest.
LEAST_SHARED = 0.5

Run = tuple[str, str]  # Its id, and any name that the user gave it.


def _unit(members: Sequence[SweepResult]) -> Unit:
    """The unit that all share. A free model costs $0, but an import without a price an unknown sum."""
    units = {member.unit for member in members}
    if Unit.CALLS in units:
        return Unit.CALLS
    unpriced = any(member.sweep.imported and member.unit is not Unit.USD for member in members)
    return Unit.USD if Unit.USD in units and not unpriced else Unit.TOKENS


def _named(label: str, result: SweepResult, arm: ArmResult) -> tuple[str, str]:
    """The arm's label and its series."""
    if not label:
        return arm.arm, arm.level
    if {other.level for other in result.arms} == {SERVER_DEFAULT}:
        return f"{label} x{arm.samples}", label
    return f"{label} {arm.arm}", f"{label} {arm.level}"


def _standings(
    results: Sequence[SweepResult], places: Places, labels: dict[int, str], unit: Unit
) -> tuple[list[ArmStanding], list[ByItem]]:
    entries = [
        (number, arm, found)
        for number, items in places.items()
        for shared in [np.array(items, int)]
        for arm in results[number].arms
        if (found := results[number].by_item[arm.arm].only(shared)).accuracy is not None
    ]
    if not entries:
        return [], []
    estimates = [found.estimate(unit, results[number].sweep.rates) for number, _, found in entries]
    # By trials right, not by accuracy: an arm must not come first because its hard trials are missing.
    right = np.array([estimate.bounds[0] for estimate in estimates]).round(9)
    costs = np.array([estimate.cost for estimate in estimates])
    best, front = int(np.lexsort((costs, -right))[0]), on_front(right, costs)
    capped = [
        max(estimate.lost_to_cap, arm.lost_to_cap or 0) > TOO_MANY + NOISE
        for estimate, (_, arm, _) in zip(estimates, entries, strict=True)
    ]
    by_item = [found.uncapped() if capped[at] else found for at, (_, _, found) in enumerate(entries)]
    standings = [
        ArmStanding(
            *_named(labels[number], results[number], arm),
            sweep=number,
            arm=arm,
            estimate=estimates[at],
            pareto=bool(front[at]),
            behind_best=None if at == best else by_item[best].lead_over(by_item[at], comb(len(entries), 2)),
            capped=capped[at],
        )
        for at, (number, arm, _) in enumerate(entries)
    ]
    return standings, by_item


def _cap_note(members: Sequence[SweepResult]) -> Iterator[str]:
    """What the default cap would cut off of imported samples, for someone who would go on to a sweep."""
    found = [member.estimator.columns for member in members if member.sweep.imported and member.estimator]
    if lengths := [columns.output[columns.counted] for columns in found if columns.counted.any()]:
        cap = shipped()["tiers"][DEFAULT_TIER]["cap"]
        if (longer := float((np.concatenate(lengths) > cap).mean())) >= TOO_MANY:
            yield f"A sweep's default cap of {cap:,} tokens would cut off {percent(longer)} of these samples."


def _notes(members: Sequence[SweepResult], labels: Sequence[str], items: int, unit: Unit) -> Iterator[str]:
    if larger := [label for label, member in zip(labels, members, strict=True) if len(member.items) > items]:
        yield f"Only the {items:,} items that all have finished are compared; {names(larger)} had more."
    if len({member.unit for member in members}) > 1 and unit is not Unit.USD:
        lacking = "token counts" if unit is Unit.CALLS else "a price"
        yield f"Cost is in {unit}, since not every sweep has {lacking}."
    if len({member.sweep.grader.sha256 for member in members}) > 1:
        yield "The sweeps were not graded by the same code, which may explain a difference."
    yield from _cap_note(members)


def ranking_of(results: Sequence[SweepResult], places: Places, runs: Sequence[Run] = ()) -> Ranking:
    members = [results[number] for number in places]
    unit, items = _unit(members), len(next(iter(places.values())))
    labels = dict(
        zip(places, _labels(members, [runs[number] for number in places] if runs else []), strict=True)
    )
    standings, by_item = _standings(results, places, labels, unit)
    title = members[0].title
    if len(members) > 1:
        models = list(dict.fromkeys(member.sweep.model for member in members))
        suites = names(list(dict.fromkeys(member.sweep.suite for member in members)))
        title = f"{suites} on {', '.join(models) if len(models) < 4 else f'{len(models)} models'}"
    return Ranking(
        *(title, places, labels, items, unit, standings),
        recommend(results, places, list(zip(standings, by_item, strict=True)), unit),
        list(_notes(members, list(labels.values()), items, unit)),
    )


def _labels(members: Sequence[SweepResult], runs: Sequence[Run]) -> list[str]:
    """Each sweep's label. That of a named run is the name, and what tells it from the rest of its run."""
    if len(members) == 1:
        return [""]
    sweeps = [member.sweep for member in members]
    labels = differences(sweeps, last_resort=[run_id[-4:] for run_id, _ in runs] if len({*runs}) > 1 else ())
    for run_id, name in dict.fromkeys(run for run in runs if run[1]):
        own = [at for at, run in enumerate(runs) if run[0] == run_id]
        for at, label in zip(own, differences([sweeps[at] for at in own]), strict=True):
            labels[at] = f"{one_line(name, WIDTH)} {label}".strip()
    return labels


def rankings(results: Sequence[SweepResult], runs: Sequence[Run] = ()) -> list[Ranking]:
    """A ranking for each set of items. Between `runs`, one for each result, a small overlap may do."""
    found = groups([result.items for result in results], LEAST_SHARED)
    if runs and not any(len({runs[number] for number in places}) > 1 for places in found):
        found = groups([result.items for result in results], 0)
    return [ranking_of(results, places, runs) for places in found]
