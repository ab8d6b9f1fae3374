import csv
import io
import json
from decimal import Decimal
from math import comb

import pytest
from rich.console import Console

from models.exchange import Finish, Reply, Usage
from models.jobs import Finished
from producer.kinds.intervals import wilson
from producer.kinds.sweep.output import exports, views
from producer.kinds.sweep.output.summary import Summary
from producer.kinds.sweep.output.tables import tables
from producer.kinds.sweep.results import power
from producer.kinds.sweep.scoring.paired import sign_test
from tests.sweep.support import Swept, arithmetic, drafted, item_of, reply, solved
from worker.kinds.sweep.design import Batch


def skilled(**levels):
    """Each effort answers the items up to some number, in some number of tokens."""

    def answer(call):
        reach, tokens = levels[call.request.effort]
        return reply(solved(call) if int(item_of(call)["id"]) <= reach else "#### 0", tokens)

    return answer


def test_wilson_matches_published_values():
    # Newcombe 1998, table I.
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson(0, 0) == (0, 1)


def test_sign_test():
    assert sign_test(8, 1) == pytest.approx(2 * 10 / 512)
    assert sign_test(3, 3) == sign_test(0, 0) == 1


@pytest.mark.parametrize(("difference", "arms"), [(0.1, 2), (0.1, 11), (0.3, 4), (0.6, 2)])
def test_the_items_advised_give_the_sweeps_own_test_its_power(difference, arms):
    def binomial(count, total, chance):
        return comb(total, count) * chance**count * (1 - chance) ** (total - count)

    items, differing = power.items_for(difference, arms), max(power.DISAGREEMENT, difference)
    seen = sum(
        binomial(differ, items, differing) * binomial(wins, differ, (1 + difference / differing) / 2)
        for differ in range(min(items, 120) + 1)
        for wins in range(differ + 1)
        if sign_test(wins, differ - wins) * comb(arms, 2) < 0.05
    )
    assert 0.78 <= seen < 0.97
    assert power.detectable(items, arms) <= difference < power.detectable(items - 1, arms)


def test_a_lone_arms_cost_is_as_the_bootstrap_would_have_it(tmp_path):
    def answer(call):
        return reply(solved(call), 10 * int(item_of(call)["id"]))

    flags = {"data": arithmetic(tmp_path, 100), "repeats": 2}
    lone, paired = (Swept(answer, arms=arms, **flags).arms["offx1"] for arms in ("offx1", "offx1,lowx1"))
    assert lone.cost == paired.cost == pytest.approx(float(lone.usd) / 200)
    assert lone.cost_interval == pytest.approx(paired.cost_interval, rel=0.01)


def test_dollars_line_up_in_every_column(tmp_path):
    levels = skilled(off=(1, 10), low=(2, 900), high=(3, 90_000))
    for table in tables(Swept(levels, data=arithmetic(tmp_path, 3), arms="offx1,lowx1,highx1").result):
        for column in zip(*table.rows, strict=True):
            assert len({len(cell) for cell in column if cell.startswith("$")}) <= 1, table.title


@pytest.mark.parametrize(
    ("hit", "miss", "output", "usd"),
    [(0, 999, 17_783, "0.0359"), (9_728, 2_605, 511_946, "1.0157"), (5_120, 9_365, 451_454, "0.9002")],
)
def test_the_tariff_gives_the_published_studys_dollars(hit, miss, output, usd):
    (sweep,) = Batch.model_validate(drafted(suite="countdown6", model="deepseek-v4-pro").spec.params).sweeps
    assert abs(sweep.rates.cost(Usage(hit=hit, miss=miss, output=output)) - Decimal(usd)) <= Decimal("0.0002")


def test_curves_come_only_from_unstopped_pools(tmp_path):
    swept = Swept(
        lambda call: solved(call) if call.key == "off/3" else "#### 0",
        data=arithmetic(tmp_path, 2),
        arms="offx4",
    )
    assert swept.result.curves == []
    swept.extend(stop="none")
    assert [(point.vote, point.passed) for point in swept.result.curves] == [
        (0.25, 0.25),
        (0, 0.5),
        (0, 0.75),
        (0, 1),
    ]


def test_repeats_that_all_agree_do_not_narrow_the_interval(tmp_path):
    flags = {"data": arithmetic(tmp_path, 10), "arms": "offx1,lowx1"}
    once, often = (
        Swept(skilled(off=(5, 10), low=(8, 90)), repeats=r, **flags).arms["offx1"] for r in (1, 20)
    )
    assert once.interval == often.interval == wilson(5, 10)
    assert once.behind_best == often.behind_best


def test_equal_spend_passes_over_an_arm_that_ties_handicap(tmp_path):
    def answer(call):
        return reply("#### 0" if call.key == "off/1" else solved(call), 50 if call.arm == "off" else 150)

    result = Swept(answer, data=arithmetic(tmp_path, 2), arms="offx1,offx2,offx3,lowx1").result
    assert result.arms[1].accuracy == 0
    assert {row.accuracy["off"] for row in result.equal_spend} == {1}


def test_front_and_equal_spend(tmp_path):
    def answer(call):
        reach = {"off/0": 4, "off/1": 8, "off/2": 8, "low/0": 7, "high/0": 7}[call.key]
        tokens = {"off": 50, "low": 150, "high": 950}[call.arm]
        return reply(solved(call) if int(item_of(call)["id"]) <= reach else "#### 0", tokens)

    result = Swept(answer, data=arithmetic(tmp_path, 10), arms="offx1,offx3,lowx1,highx1").result
    assert [arm.pareto for arm in result.arms] == [True, True, True, False]
    assert result.arms[3].pareto_share == 0
    assert result.arms[0].usd_per_point == result.arms[0].usd / 40
    first, last = (row for row in result.equal_spend if row.unit == "tokens")
    assert (first.spend, first.accuracy) == (200, pytest.approx({"low": 0.7, "off": 0.6}))
    assert (last.spend, last.underspent) == (1000, ["off", "low"])
    assert tables(result)[2].rows[-1][:4] == ["1,000", "†80.0%", "†70.0%", "70.0%"]


@pytest.mark.parametrize(
    ("items", "low", "words"),
    [
        (12, 8, ["Best guess: highx1", "too few to tell highx1 apart from lowx1", "on 33.3% of items"]),
        (12, 12, ["Best guess: lowx1", "too few to tell lowx1 apart from highx1"]),
        (100, 96, ["Best guess: highx1", "Confidence is moderate", "apart from lowx1"]),
        (200, 150, ["Use highx1", "Confidence is high", "Clearly less accurate than highx1: lowx1"]),
        (400, 398, ["Use lowx1. It scored 99.5%", "of the best: highx1, at 100.0%"]),
    ],
)
def test_the_recommendation(tmp_path, items, low, words):
    swept = Swept(
        skilled(low=(low, 100), high=(items, 900)), data=arithmetic(tmp_path, items), arms="lowx1,highx1"
    )
    assert [part for part in words if part not in swept.advice] == []


def test_the_cap_is_blamed_when_it_explains_the_gap(tmp_path):
    def answer(call):
        cut = call.arm == "max" and int(item_of(call)["id"]) > 5
        return reply("", finish=Finish.LENGTH) if cut else solved(call)

    swept = Swept(answer, data=arithmetic(tmp_path, 10), arms="lowx1,maxx1")
    assert swept.arms["maxx1"].truncation_rate == 0.5
    assert "token cap, rather than the model, may have held back maxx1" in swept.advice


def test_a_partial_sweep_uses_the_finished_prefix(tmp_path):
    swept = Swept(solved, data=arithmetic(tmp_path, 6), repeats=2, arms="offx1")
    del swept.inline.closed["0/000002/1"]
    assert len(swept.result.items) == 2
    assert "first 2 of 6" in swept.result.warnings[0]
    swept.inline.closed.clear()
    assert swept.result.arms == []


def test_cache_hits_do_not_change_an_arms_charge(tmp_path):
    def charge(usage):
        answer = Reply(text="#### 1", finish=Finish.STOP, usage=usage)
        return Swept(lambda call: answer, data=arithmetic(tmp_path, 1), arms="offx1").arms["offx1"].usd

    assert charge(Usage(hit=900, miss=100)) == charge(Usage(miss=1000)) == Decimal("0.00066")


def test_what_taints_a_comparison_is_flagged(tmp_path):
    def answer(call):
        return Reply(text=solved(call), reasoning="Hm.", finish=Finish.STOP, model=f"v{item_of(call)['id']}")

    swept = Swept(answer, data=arithmetic(tmp_path, 2), arms="offx1,lowx1")
    assert [arm.thought_anyway for arm in swept.result.arms] == [2, 0]
    warnings = " ".join(swept.result.warnings)
    for words in ("thinking was off, in offx1.", "served model changed", "without token counts: 4"):
        assert words in warnings


def test_anatomy_counts_whole_cues_once_for_each_sample(tmp_path):
    thinking = "Wait, the waiter waits. Let’s check. 不对,再试试。"
    answer = Reply(
        text="#### 1", reasoning=thinking, finish=Finish.STOP, usage=Usage(output=600, reasoning=500)
    )
    swept = Swept(lambda call: answer, data=arithmetic(tmp_path, 1), arms="lowx1,lowx2")
    assert swept.result.anatomy == {
        "low": {"exploration": 2, "verification": 2, "backtracking": 4, "recall": 0}
    }


def test_groups_and_exports_keep_text_as_text(tmp_path):
    rows = [{"question": "Q1", "answer": 1, "group": "=cmd|<b>\x1b[31m"}, {"question": "Q2", "answer": 2}]
    (tmp_path / "two.jsonl").write_text("\n".join(map(json.dumps, rows)))
    swept = Swept(lambda call: "#### 1", data=tmp_path / "two.jsonl")
    assert [accuracy["maxx1"] for _, accuracy in swept.result.groups.values()] == [0, 1]
    exports.write(swept.stored(tmp_path), swept.analysis, tmp_path)
    files = {
        name: list(csv.DictReader(io.StringIO((tmp_path / f"{name}.csv").read_text())))
        for name in ("arms", "items", "samples")
    }
    assert [len(table) for table in files.values()] == [11, 22, len(swept.calls)]
    assert {row["group"][:2] for row in files["items"]} == {"'=", ""}
    assert all(table[0]["simulated"] == "True" for table in files.values())
    markdown = (tmp_path / "sweep.md").read_text()
    assert "SIMULATED" in markdown and r"=cmd\|\<b\>" in markdown
    (hashes,) = (sweep["sha256"] for sweep in json.loads((tmp_path / "sweep.json").read_text())["sweeps"])
    assert all(
        digest in markdown and files["arms"][0][f"{name}_sha256"] == digest for name, digest in hashes.items()
    )
    screen = io.StringIO()
    Console(file=screen, width=80).print(views.findings(Summary.of(swept.analysis)))
    assert "\x1b" not in screen.getvalue() and "…" not in screen.getvalue()


def test_missing_trials_do_not_make_an_arm_the_best(tmp_path):
    def answer(call):
        if call.arm == "max" and item_of(call)["id"] != "1":
            return Finished(failure="HTTP 400")
        return skilled(low=(8, 100), max=(1, 100))(call)

    swept = Swept(answer, data=arithmetic(tmp_path, 10), arms="lowx1,maxx1")
    assert swept.advice.startswith("Best guess: lowx1. It scored best, 80.0%")
    low, high = swept.arms["maxx1"].behind_best.interval
    assert low < -0.2 and high > 0.7
