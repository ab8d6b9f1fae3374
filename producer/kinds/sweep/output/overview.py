"""A ranking in words and tables: what the terminal, Markdown and the report all lead with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from models.frozen import Json
from producer.kinds.sweep.analysis.sweep_result import SweepResult
from producer.kinds.sweep.output.tables import Table, rules_table, settings_line
from producer.kinds.sweep.results.figures import (
    accuracy,
    amount,
    names,
    p_value,
    span,
    spend_text,
    wait_column,
    wait_legend,
)
from producer.kinds.sweep.results.findings import ArmEstimate, ArmStanding, Ranking, Unit
from producer.text.shares import NOTHING, points
from producer.text.terminal import one_line

CROWD = 24  # With more arms, the first table keeps to those that matter.


@dataclass(frozen=True)
class Overview:
    title: str
    settings: str
    replay: str  # Says that samples were imported, and whose they are. Empty if none was.
    tables: list[Table]
    notes: list[str]
    warnings: list[str]
    recommendation: list[str]


def replay_mark(results: Iterable[SweepResult]) -> str:
    credits = dict.fromkeys(result.sweep.credit for result in results if result.sweep.imported)
    mark = ["REPLAY of samples that were generated elsewhere.", *filter(None, credits)]
    return one_line(" ".join(mark), 600) if credits else ""


def _standings(title: str, ranking: Ranking, shown: Sequence[ArmStanding], *, detail: bool = False) -> Table:
    costs = [standing.estimate.cost for standing in ranking.standings]
    waits = wait_column(estimates := [standing.estimate for standing in shown])
    rows = [
        [
            standing.label
            + "*" * standing.pareto
            + "!" * bool(standing.arm.thought_anyway)
            + "‡" * standing.capped,
            accuracy(standing.estimate.bounds),
            span(standing.estimate.interval),
            *(
                (points(gap.difference), p_value(gap.p_value))
                if (gap := standing.behind_best)
                else ("best", NOTHING)
            ),
            amount(standing.estimate.cost, ranking.unit, costs),
            *(cells[at] for cells in waits.values()),
        ]
        for at, standing in enumerate(shown)
    ]
    example = next((standing for standing in shown if standing.arm.samples > 1), None)
    pick = ranking.recommendation.pick
    legend = [
        f"Each arm is under its sweep's own rules; {pick.label} scores {accuracy(pick.estimate.bounds)}."
        if pick and pick.votes and not pick.own
        else "",
        f"{example.label} takes up to {example.arm.samples} samples and gives one answer." if example else "",
        "Accuracy uses every sample that can be used without bias; CI is its confidence interval.",
        "Cost is for one item. * is on the Pareto front: no other arm is both cheaper and more accurate.",
        wait_legend(estimates),
        "Behind is the gap to the best in points, and p its paired test, corrected for every pair of arms.",
        "! thought although thinking was off." if any(s.arm.thought_anyway for s in shown) else "",
        "‡ lost too many trials to the output cap to be judged." if any(s.capped for s in shown) else "",
    ]
    header = ["arm", "accuracy", "95% CI", "behind", "p", ranking.unit, *waits]
    return Table(title, header, rows, " ".join(filter(None, legend)), detail)


def _arm_tables(ranking: Ranking) -> list[Table]:
    if not ranking.joint:
        return [_standings("Arms", ranking, ranking.standings)]
    ranked = sorted(ranking.standings, key=lambda s: (-round(s.estimate.bounds[0], 9), s.estimate.cost))
    if len(ranked) <= CROWD:
        return [_standings("All arms together", ranking, ranked)]
    best_of_sweep = {standing.sweep: standing.label for standing in reversed(ranked)}.values()
    picked = (pick := ranking.recommendation.pick) and pick.standing
    shown = [s for s in ranked if s is picked or s.pareto or s.label in best_of_sweep]
    title = f"Of {len(ranked)} arms: {'the pick, ' * bool(pick)}the Pareto front, and the best of each sweep"
    return [
        _standings(title, ranking, shown),
        _standings("All arms together", ranking, ranked, detail=True),
    ]


def _rule_tables(ranking: Ranking, results: Sequence[SweepResult]) -> list[Table]:
    """The recommended arm's stop rules, with the ties in use and the recommended ones, less repeats."""
    if not (pick := ranking.recommendation.pick):
        return []
    voter, result = pick.standing, results[pick.standing.sweep]
    ties = {result.sweep.ties, pick.rules.ties}
    every = [rule for rule in result.rules if rule.arm == voter.arm.arm and rule.rules.ties in ties]
    first_alike = {rule.estimate: rule for rule in reversed(every)}
    rules = [rule for rule in every if rule.rules == pick.rules or first_alike[rule.estimate] is rule]
    more = f", on all its {len(result.items):,} items" * (len(result.items) > ranking.items)
    return [rules_table(f"{voter.label} under other rules{more}", rules, result.unit)]


def _mean(estimates: Sequence[ArmEstimate]) -> ArmEstimate:
    """Their mean accuracy, cost and wait. The other fields are the first one's."""
    figures: Json = {
        name: None if None in values else fmean(values)
        for name in ("cost", "calls", "wait_tokens", "wait_seconds")
        for values in [[getattr(estimate, name) for estimate in estimates]]
    }
    bounds = fmean(each.bounds[0] for each in estimates), fmean(each.bounds[1] for each in estimates)
    return replace(estimates[0], bounds=bounds, **figures)


def _mean_rules(ranking: Ranking, members: Sequence[SweepResult]) -> Table:
    """A table of each rule's mean over the sweeps. Only what all of them can replay is shown."""
    found: dict[tuple[str, str], list[ArmEstimate]] = {}
    for member in members if ranking.joint and {m.unit for m in members} == {ranking.unit} else ():
        for arm in (arm.arm for arm in member.arms if arm.samples == 1):
            found.setdefault((arm, NOTHING), []).append(member.estimates[arm])
        for rule in member.rules:
            found.setdefault((rule.arm, rule.rules.name), []).append(rule.estimate)
    means = {key: _mean(each) for key, each in found.items() if len(each) == len(members)}
    costs, waits = [mean.cost for mean in means.values()], wait_column(estimates := [*means.values()])
    rows = [
        [
            *(*key, accuracy(mean.bounds), amount(mean.calls, Unit.CALLS)),
            *([] if ranking.unit is Unit.CALLS else [amount(mean.cost, ranking.unit, costs)]),
            *(cells[at] for cells in waits.values()),
        ]
        for at, (key, mean) in enumerate(means.items())
    ]
    header = ["arm", "stop, ties", "accuracy", *dict.fromkeys((Unit.CALLS, ranking.unit)), *waits]
    legend = f"Each sweep counts once, with all its items. Costs are for one item. {wait_legend(estimates)}"
    return Table(f"Every rule, as the mean of the {len(members)} sweeps", header, rows, legend, detail=True)


def _merged(by_label: dict[str, list[str]]) -> list[str]:
    """Each remark once. One that holds for only some of the sweeps names them."""
    holders: dict[str, list[str]] = {}
    for label, remarks in by_label.items():
        for remark in remarks:
            holders.setdefault(remark, []).append(label)
    return [text if len(of) == len(by_label) else f"{names(of)}: {text}" for text, of in holders.items()]


def overview(ranking: Ranking, results: Sequence[SweepResult]) -> Overview:
    members = {label: results[number] for number, label in ranking.labels.items()}
    settings = list(dict.fromkeys(map(settings_line, members.values())))
    shared = settings[0] if len(settings) == 1 else f"{ranking.items:,} items in common"
    tables = *_arm_tables(ranking), *_rule_tables(ranking, results), _mean_rules(ranking, [*members.values()])
    return Overview(
        title=ranking.title,
        settings=f"{len(members)} sweeps, {shared}" if ranking.joint else shared,
        replay=replay_mark(members.values()),
        tables=[table for table in tables if table.rows],
        notes=[*ranking.notes, *_merged({label: member.notes for label, member in members.items()})],
        warnings=_merged({label: member.warnings for label, member in members.items()}),
        recommendation=ranking.recommendation.sentences,
    )


def batch_table(rankings: Sequence[Ranking]) -> Table:
    picks = [(ranking, pick) for ranking in rankings if (pick := ranking.recommendation.pick)]
    costs = [pick.estimate.cost for _, pick in picks]
    rows = [
        [
            *(ranking.title, pick.label, accuracy(pick.estimate.bounds), span(pick.estimate.interval)),
            spend_text(pick.estimate.cost, ranking.unit, costs),
        ]
        for ranking, pick in picks
    ]
    rows += (
        [ranking.title, "none", *[NOTHING] * 3] for ranking in rankings if not ranking.recommendation.pick
    )
    header = ["sweeps", "arm", "accuracy", "95% CI", "an item"]
    return Table("The recommended arm for each set of items", header, rows)
