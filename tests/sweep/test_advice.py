"""The whole choice that a sweep recommends, its cross-validation, its wait, and the intervals of gaps."""

import re
from dataclasses import replace
from itertools import product
from statistics import fmean

import numpy as np
import pytest

from benchmarks.interval_coverage import made_up
from producer.kinds.sweep.analysis.pipeline import sweep_result
from producer.kinds.sweep.analysis.ranking import rankings
from producer.kinds.sweep.output import plots
from producer.kinds.sweep.output.chart import Sheet
from producer.kinds.sweep.output.fields import ranking_fields
from producer.kinds.sweep.output.overview import CROWD, overview
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.kinds.sweep.scoring.paired import gap_interval
from producer.kinds.sweep.scoring.picking import held_out, picks
from tests.sweep.support import Swept, arithmetic, reply, solved
from tests.sweep.test_scoring import rows_of, sample
from worker.kinds.sweep.design import StopRule, Ties
from worker.kinds.sweep.voting import Rule


def ranked(rows):
    results = [sweep_result(rows, 0, "", [])]
    return results, rankings(results)[0]


def test_the_pick_comes_with_its_rules_and_says_what_the_sweeps_own_lose():
    """Half the items split two samples, and the shorter reply is the right one."""
    pools = [[sample("a", 10), sample("b" if at % 2 else "a", 30)] for at in range(40)]
    results, ranking = ranked(rows_of(pools, 1, 2, ties=Ties.WRONG))
    fields = ranking_fields(ranking, results)
    assert [fields["pick"][name] for name in ("arm", "stop", "ties", "accuracy")] == [
        "lowx2",
        "streak",
        "shortest",
        1,
    ]
    assert (fields["rule"]["arm"], fields["rule"]["gain"], fields["held_out"]["accuracy"]) == (
        "lowx2",
        0.5,
        1,
    )
    first, second, *_ = ranking.recommendation.sentences
    assert "lowx2 with `--stop streak --ties shortest`" in first
    assert "own `--stop streak --ties wrong`, it scored 50.0%, a change of -50.0 points" in second
    svg = plots.pareto(ranking, Sheet("pareto", False)).svg()
    ring = re.search(r'<circle (cx="[\d.]+" cy="[\d.]+")[^>]*><title>Recommended', svg)[1]
    assert re.search(rf"<circle {ring}[^>]*><title>lowx2 \(streak, shortest\): 100.0%", svg)


def test_a_short_list_of_many_arms_has_the_pick_though_its_own_rules_keep_it_off_the_front():
    pools = [[sample("a", 10), sample("b" if at % 2 else "a", 30)] for at in range(40)]
    rows = rows_of(pools, 1, 2, ties=Ties.WRONG)
    results = [
        sweep_result(replace(rows, sweep=rows.sweep.model_copy(update={"model": f"m{at}"})), at, "", [])
        for at in range(CROWD)
    ]
    (ranking,) = rankings(results)
    short = overview(ranking, results).tables[0]
    assert len(short.rows) == CROWD + 1 and short.rows[-1][:2] == ["m0 lowx2", "50.0%"]
    assert "m0 lowx2 (streak, shortest) scores 100.0%" in short.legend


def test_a_cheaper_rule_is_picked_from_the_stored_samples(tmp_path):
    swept = Swept(lambda call: reply(solved(call)), data=arithmetic(tmp_path, 4), arms="lowx8", stop="none")
    calls = {
        rule.rules.stop: rule.estimate.calls for rule in swept.result.rules if rule.rules.ties is Ties.WRONG
    }
    assert calls == {"none": 8, "decided": 5, "streak": 3, "lead3": 3, "lead": 2}
    assert swept.advice.startswith("lowx8 with `--stop lead --ties shortest` scored 100.0%")
    certain = {rule.rules.stop for rule in swept.result.rules if rule.gain_interval == (0, 0)}
    assert certain == {"none", "decided"}, "only these cannot answer otherwise on other items"


@pytest.mark.parametrize("seed", range(4))
def test_a_vote_that_never_reads_a_second_sample_is_not_picked_over_one_sample(seed):
    lengths = np.random.default_rng(seed).integers(1, 1000, (20, 6)).tolist()
    _, ranking = ranked(rows_of([[sample("a", tokens) for tokens in pool] for pool in lengths], 2, 1))
    assert ranking.recommendation.pick.label == "lowx1"


@pytest.mark.parametrize("items", [3, 12, 200])
def test_the_advice_gives_the_figures_of_a_table(items):
    for seed in range(2):
        results, ranking = ranked(made_up(np.random.default_rng(seed), items, 1))
        page, pick = overview(ranking, results), ranking.recommendation.pick
        name = pick.rules.name if pick.votes else pick.label
        (row,) = (row for row in page.tables[int(pick.votes)].rows if row[0].rstrip("*") == name)
        assert all(cell in page.recommendation[0] for cell in (pick.words, row[1], row[-1]))


@pytest.mark.parametrize(
    ("accuracy", "cost", "picked"),
    [
        ([0.9, 0.875, 0.86], [100, 50, 10], 1),
        ([0.9, 0.875], [100, 97], 0),
        ([0.9, 0.9], [100, 97], 1),
        ([0.9, 0.9], [0, 0], 0),
    ],
)
def test_the_rule_that_picks(accuracy, cost, picked):
    assert picks(np.array(accuracy), np.array(cost, float)) == picked


def test_cross_validation_takes_the_luck_out_of_the_best_of_many():
    draw, own, validated = np.random.default_rng(0), [], []
    for _ in range(40):
        right, cost = (draw.random((40, 50)) < 0.5).astype(float), np.ones((40, 50))
        pick = int(picks(right.mean(axis=0), cost[0]))
        own.append(right[:, pick].mean())
        validated.append(held_out(right, cost, cost, pick).accuracy)
    assert fmean(own) > 0.65 and fmean(validated) == pytest.approx(0.5, abs=0.05)


def test_the_held_out_cost_is_that_of_each_folds_own_pick():
    """Without the first item the cheap choice is as good, and then it is wrong there."""
    right, cost = np.array([[1, 0], [1, 1], [1, 1], [1, 1]], float), np.tile([9.0, 1.0], (4, 1))
    found = held_out(right, cost, cost, 0)
    assert (found.accuracy, found.cost, found.same_pick) == (0.75, 7, 0.75)


@pytest.mark.parametrize("stop", StopRule)
def test_the_wait_is_that_of_the_waves_that_a_worker_launches(stop):
    drawn = np.random.default_rng(3).integers([4, 50], size=(30, 8, 2)).tolist()
    pools = [
        [sample(["a", "a", "b", None][vote], 1 + n, seconds=n / 4) for vote, n in pool] for pool in drawn
    ]
    for ties, size in product((Ties.WRONG, Ties.FIRST), (1, 5, 8)):
        rows, rule = rows_of(pools, size, stop=stop, ties=ties), Rule(stop, ties, "a")
        found = Estimator(rows).as_run(*rows.sweep.arms, Rules(stop, ties))
        for at, pool in enumerate(pools):
            read, waves = 0, []
            while (wanted := rule.needs([each["vote"] for each in pool[:read]], size)) > read:
                waves.append(pool[read : (read := wanted)])
            assert found.wait_tokens[at] == sum(max(s["usage"]["output"] for s in wave) for wave in waves)
            assert found.wait_seconds[at] == sum(max(s["seconds"] for s in wave) for wave in waves)


def test_waits_are_in_seconds_only_where_calls_were_timed():
    for more, cell in (({"seconds": 2.5}, "2.5 s"), ({}, "700")):
        results, ranking = ranked(rows_of([[sample("a", 700, **more)] * 2] * 3, 1, 2))
        table = overview(ranking, results).tables[0]
        assert (table.header[-1], {row[-1] for row in table.rows}) == ("wait", {cell})


LEADS = {
    "single samples": ([-1, 0, 1], [0.08, 0.8, 0.12]),
    "shared samples": ([-0.2, 0, 0.1, 0.3], [0.1, 0.5, 0.25, 0.15]),
    "pools of two models": ([-0.7, -0.1, 0, 0.2, 0.9], [0.05, 0.2, 0.4, 0.25, 0.1]),
    "one-sided and rare": ([0, 1], [0.965, 0.035]),
    "nearly always": ([0, 1], [0.03, 0.97]),
}


@pytest.mark.parametrize("kind", LEADS)
@pytest.mark.parametrize("items", [10, 60])
def test_intervals_of_gaps_hold_the_truth_and_no_more(kind, items):
    values, shares = LEADS[kind]
    drawn = np.random.default_rng(4).choice(np.array(values, float), (1500, items), p=shares)
    held = fmean(low <= np.dot(values, shares) <= high for low, high in map(gap_interval, drawn, drawn))
    assert 0.94 <= held <= (0.975 if items == 60 and len(values) > 2 else 1)


def test_arms_that_never_differ_get_the_rule_of_three():
    assert gap_interval(np.zeros(100), np.zeros(100)) == pytest.approx((-0.03, 0.03), abs=0.001)
