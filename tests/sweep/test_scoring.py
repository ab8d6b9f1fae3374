"""The arrays against the rules that workers apply, and the estimates against the truth."""

from itertools import combinations, permutations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.interval_coverage import made_up
from producer.kinds.intervals import clustered, wilson
from producer.kinds.sweep.results.findings import Grade, Unit
from producer.kinds.sweep.results.outcomes import ItemRows
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.text.shares import percent
from tests.sweep.support import Swept, arithmetic, solved
from worker.kinds.sweep.design import Arm, Item, Select, StopRule, Ties
from worker.kinds.sweep.samples import Sample
from worker.kinds.sweep.voting import Rule, leaders

SWEEP = made_up(np.random.default_rng(0), 1, 1).sweep
VOTES = st.sampled_from(["a", "a", "b", "c", None])


def sample(vote, tokens=1, **more):
    return {"vote": vote, "right": vote == "a", "usage": {"output": tokens}} | more


def rows_of(pools, *sizes, **changes):
    """An imported sweep with an item for each pool, whose key is `a`."""
    arms = tuple(Arm(effort="low", samples=size) for size in sizes)
    sweep = SWEEP.model_copy(update={"arms": arms, "items": len(pools), "imported": True} | changes)
    items = [Item(id=str(at), prompt="", reference="a") for at in range(len(pools))]
    return ItemRows(sweep, items, [{"cap": 1, "pools": {"low": pool}} for pool in pools])


@pytest.mark.parametrize("stop", [*StopRule, Select.SCORE])
def test_the_arrays_choose_and_stop_as_a_worker_does(stop):
    draw = np.random.default_rng(1)
    odd = [{}] * 30 + [{"ungraded": "no verdict", "right": False}, {"score": None}]
    pools = [
        [
            sample(["a", "b", "c", None][vote], int(tokens), score=float(score)) | odd[trouble]
            if trouble < len(odd)
            else {"failure": "HTTP 400"}
            for vote, tokens, score, trouble in draw.integers([4, 3, 3, 33], size=(draw.integers(4, 10), 4))
        ]
        for _ in range(60)
    ]
    for ties in Ties:
        rule = {"select": stop} if stop is Select.SCORE else {"stop": stop}
        rows = rows_of(pools, 1, 2, 5, 8, ties=ties, **rule)
        estimator = Estimator(rows)
        for arm in rows.sweep.arms:
            played, read = estimator.played[arm.name], estimator.samples_read(arm.name)
            for at in range(len(pools)):
                wanted, chosen = rows.outcome(at, arm), estimator.columns.stored[played.chosen[at]]
                assert (read[at], played.tied[at]) == (len(wanted.samples), wanted.tied)
                assert played.missing[at] == (wanted.verdict is Grade.MISSING)
                assert chosen.get("vote") == (wanted.chosen and wanted.chosen.vote)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(VOTES, min_size=1, max_size=5), st.sampled_from([Ties.WRONG, Ties.FIRST]))
def test_figures_at_k_are_the_average_over_all_draws(votes, ties):
    pool = [sample(vote) for vote in votes]
    found = list(Estimator(rows_of([pool], 1, ties=ties)).at_k())
    assert [at.k for at in found] == list(range(1, len(votes) + 1))
    for at in found:
        orders = permutations([Sample(**each) for each in pool], at.k)
        chosen = (Rule(StopRule.NONE, ties).choose(order, "")[0] for order in orders)
        assert at.majority == pytest.approx(fmean(bool(each and each.right) for each in chosen))
        assert at.passed == pytest.approx(fmean("a" in some for some in combinations(votes, at.k)))
        assert at.average == pytest.approx(votes.count("a") / len(votes))


def test_the_vote_of_a_larger_pool_is_exact_too():
    votes = "aaaaaaabbbbbbc"
    (at,) = (
        at for at in Estimator(rows_of([[*map(sample, votes)]], 12, ties=Ties.WRONG)).at_k() if at.k == 12
    )
    assert at.majority == pytest.approx(fmean(leaders(some) == ["a"] for some in combinations(votes, 12)))


def test_a_vote_that_the_grader_parts_counts_by_its_first_sample():
    pool = [sample("a", right=right) for right in (True, False, False, False)]
    assert {at.majority for at in Estimator(rows_of([pool], 1)).at_k()} == {0.25}


def test_samples_that_a_stop_rule_chose_are_left_out_of_the_pool(tmp_path):
    """Only the first three were bought whatever they said, and one of them is right."""
    swept = Swept(
        lambda call: "#### 0" if call.key in ("low/0", "low/1") else solved(call),
        data=arithmetic(tmp_path, 2),
        arms="lowx1,lowx8",
    )
    result = swept.result
    assert len(swept.calls) == 2 * 5
    assert (result.arms[0].accuracy, result.estimates["lowx1"].accuracy) == (0, pytest.approx(1 / 3))
    assert [at.k for at in result.at_k] == [1, 2, 3]
    assert {rule.rules.stop for rule in result.rules} == {"streak", "lead"}, (
        "the rest would read a sixth sample"
    )


def test_the_interval_is_wilsons_for_single_samples():
    assert clustered(0.3, 0.3 * 0.7, 40) == pytest.approx(wilson(12, 40))
    assert clustered(1, 0, 10) == pytest.approx(wilson(10, 10))


def test_intervals_hold_the_truth_and_repeats_narrow_them():
    draw, widths = np.random.default_rng(2), {}
    true = 0.7 / (0.7 + 0.5)  # The mean of the made-up items' ease.
    for repeats in (1, 4):
        found = []
        for _ in range(150):
            estimator = Estimator(rows := made_up(draw, 25, repeats))
            found.append(
                estimator.pooled(rows.sweep.arms[0], estimator.rules).estimate(Unit.USD, SWEEP.rates)
            )
        assert fmean(each.interval[0] <= true <= each.interval[1] for each in found) >= 0.92
        assert fmean(each.accuracy for each in found) == pytest.approx(true, abs=0.015)
        widths[repeats] = fmean(each.interval[1] - each.interval[0] for each in found)
    assert widths[4] < 0.95 * widths[1] < 0.9 * (wilson(15, 25)[1] - wilson(15, 25)[0])


def test_halves_round_alike():
    assert [percent(share) for share in (23 / 40, 15 / 40, 0.1 + 0.2, 0.3)] == [
        "57.5%",
        "37.5%",
        "30.0%",
        "30.0%",
    ]
