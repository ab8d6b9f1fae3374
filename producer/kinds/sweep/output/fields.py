"""A sweep's part of the `--json` object."""

from collections.abc import Sequence
from dataclasses import asdict

from models.billing.money import exact
from models.exchange import Usage
from models.frozen import Json
from producer.kinds.sweep.analysis.sweep_result import Analysis, SweepResult
from producer.kinds.sweep.output.tables import TOKEN_KINDS
from producer.kinds.sweep.results.findings import (
    ArmResult,
    ArmStanding,
    AtK,
    Difference,
    Ranking,
    RuleResult,
    Unit,
)

IDENTITY = ("model", "suite", "seed")
_SETTINGS = {*IDENTITY, "items", "repeats", "stop", "ties", "independent", "temperature"}
_SETTINGS |= {"name", "select", "imported", "credit", "raised_caps", "top_p", "top_k", "system"}


def identity(result: SweepResult) -> Json:
    return {"sweep": result.number} | {name: getattr(result.sweep, name) for name in IDENTITY}


def hashes(result: SweepResult) -> Json:
    source = result.sweep.source
    return {"data": source.data_sha256, "prompt": source.prompt_sha256, "grader": result.sweep.grader.sha256}


def _tokens(usage: Usage) -> Json:
    return {kind: getattr(usage, kind) for kind in TOKEN_KINDS}


def _difference(gap: Difference | None) -> Json | None:
    return asdict(gap) | {"clear": gap.clear} if gap else None


def arm_fields(arm: ArmResult, result: SweepResult) -> Json:
    fields: Json = vars(arm) | {
        "tokens": _tokens(arm.tokens),
        "usd": exact(arm.usd),
        "usd_per_point": None if arm.usd_per_point is None else exact(arm.usd_per_point),
        "behind_best": _difference(arm.behind_best),
        "pooled": asdict(result.estimates[arm.arm]),
    }
    if result.sweep.imported:  # What its files did not hold is unknown, not zero.
        if result.unit is not Unit.USD:
            fields["usd"] = fields["usd_per_point"] = None
        if arm.tokens == Usage():
            fields["tokens"], fields["pooled"]["tokens"] = dict.fromkeys(TOKEN_KINDS), None
    return fields


def _at_k(at: AtK) -> Json:
    return {
        "level": at.level,
        "k": at.k,
        "avg@k": at.average,
        "pass@k": at.passed,
        "maj@k": at.majority,
        "intervals": {
            "avg@k": at.average_interval,
            "pass@k": at.passed_interval,
            "maj@k": at.majority_interval,
        },
    }


def _rule(rule: RuleResult) -> Json:
    fields = {name: value for name, value in vars(rule).items() if name not in ("rules", "estimate")}
    return {"arm": rule.arm} | vars(rule.rules) | fields | vars(rule.estimate)


def _sweep(result: SweepResult, ranking: Ranking) -> Json:
    sweep = result.sweep
    return sweep.model_dump(mode="json", include=_SETTINGS) | {
        "title": result.title,
        "items_finished": len(result.items),
        "max_tokens": None if sweep.imported else sweep.guard.cap,
        "answers": sweep.grader.answers,
        "judge": sweep.grader.judge and sweep.grader.judge.stored(),
        "shots": len(sweep.shots) // 2,
        "sent": result.sent,
        "unit": result.unit,
        "tariff": {"input": exact(sweep.rates.miss), "output": exact(sweep.rates.output)},
        "sha256": hashes(result),
        "served_models": result.served_models,
        "equal_spend": [asdict(row) for row in result.equal_spend],
        "curves": [
            {"level": at.level, "k": at.k, "vote": at.vote, "pass": at.passed} for at in result.curves
        ],
        "at_k": list(map(_at_k, result.at_k)),
        "rules": list(map(_rule, result.rules)),
        "groups": [
            {"group": name, "items": items, "accuracy": accuracy}
            for name, (items, accuracy) in result.groups.items()
        ],
        "anatomy": result.anatomy,
        "warnings": result.warnings,
        "recommendation": " ".join(ranking.recommendation.sentences),
        "notes": result.notes,
    }


def _named(standing: ArmStanding, results: Sequence[SweepResult]) -> Json:
    model = results[standing.sweep].sweep.model
    return {"label": standing.label, "sweep": standing.sweep, "model": model, "arm": standing.arm.arm}


def ranking_fields(ranking: Ranking, results: Sequence[SweepResult]) -> Json:
    advice, pick, rule = ranking.recommendation, None, None
    if choice := advice.pick:
        named = _named(choice.standing, results)
        pick = named | vars(choice.rules) | vars(choice.estimate)
        for each in results[choice.standing.sweep].rules:
            if (each.arm, each.rules) == (named["arm"], choice.rules):
                rule = _rule(each) | named
    return {
        "title": ranking.title,
        "sweeps": list(ranking.sweeps),
        "items": ranking.items,
        "unit": ranking.unit,
        "arms": [
            _named(standing, results)
            | asdict(standing.estimate)
            | {
                "pareto": standing.pareto,
                "capped": standing.capped,
                "behind_best": _difference(standing.behind_best),
            }
            for standing in ranking.standings
        ],
        "pick": pick,
        "held_out": advice.held_out and asdict(advice.held_out),
        "rule": rule,
        **{name: getattr(advice, name) for name in ("confidence", "chance", "disagreement", "detectable")},
        "recommendation": " ".join(advice.sentences),
        "notes": ranking.notes,
    }


def json_fields(analysis: Analysis) -> Json:
    """The findings, with one flat list of arms, so that a script reads a batch as it reads one sweep."""
    results = analysis.sweeps
    ranking_of = {number: ranking for ranking in analysis.comparisons for number in ranking.sweeps}
    return {
        "arms": [arm_fields(arm, result) | identity(result) for result in results for arm in result.arms],
        "sweeps": [_sweep(result, ranking_of[number]) for number, result in enumerate(results)],
        "comparisons": [ranking_fields(ranking, results) for ranking in analysis.comparisons],
    }


def json_object(analysis: Analysis) -> Json:
    """The findings, under the run's id and the `usd` that it really paid."""
    head = {"run": analysis.run, "simulated": analysis.simulated, "usd": exact(analysis.spent)}
    return head | json_fields(analysis)
