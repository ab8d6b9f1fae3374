"""What a solve takes from a sweep, and the reliability that it gives."""

import gzip
import json
import sys

import numpy as np
import pytest

from models.errors import UserError
from models.exchange import Finish
from models.store.runs import RunState
from producer.kinds.solve.like import Like
from producer.kinds.sweep.results.rules import Rules
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.kinds.sweep.scoring.reliability import by_degree, reliability
from tests.solve.support import Solved, advice_of, drafted, questions
from tests.support.needs import public_data
from tests.sweep.support import Swept, arithmetic, item_of, reply, solved
from tests.sweep.test_scoring import rows_of, sample
from worker.kinds.sweep.design import StopRule, Ties


def splits(call):
    """Odd items split their first two samples. The shorter reply is right, but on item 1."""
    number = int(item_of(call)["id"])
    if number % 2 and call.key.endswith("/1"):
        return reply("#### 0", 1 if number == 1 else 300, model="v1")
    return reply(f"#### {number}", model="v1")


@pytest.fixture
def swept(tmp_path):
    return Swept(splits, data=arithmetic(tmp_path, 24), arms="offx1,offx2")


def test_a_solve_sends_what_the_sweep_sent(tmp_path):
    (tmp_path / "prompt.j2").write_text("Tersely: {{ question }}")
    (tmp_path / "shots.csv").write_text("question,answer\nWhat is 9 * 9?,81\n")
    flags = {"prompt": tmp_path / "prompt.j2", "few_shot": tmp_path / "shots.csv", "system": "Be exact."}
    flags |= {"temperature": 0.3, "top_p": 0.9, "max_tokens": 777, "seed": 5}
    swept = Swept(splits, data=arithmetic(tmp_path, 8), arms="offx2", **flags)
    for path in ("prompt.j2", "shots.csv"):
        (tmp_path / path).unlink()
    made = Solved(splits, questions(tmp_path, 8), advice_of(swept))
    assert sorted(map(repr, made.requests)) == sorted(repr(call.request) for call in swept.calls)
    assert (made.sweep.ties, made.sweep.grader) == ("shortest", swept.result.sweep.grader)
    assert Like.of(made).changed == ()
    assert float(made.draft.estimate.likely) == pytest.approx(float(swept.arms["offx2"].usd), rel=0.01)


def test_each_answer_has_the_reliability_of_its_degree(tmp_path, swept):
    first, second = Solved(splits, questions(tmp_path, 2), advice_of(swept)).answers
    assert (first.degree, first.reliability.right, first.reliability.items) == ("split", 11.5 / 13, 12)
    assert (second.degree, second.reliability.right) == ("unanimous", 12.5 / 13)


@pytest.mark.parametrize(
    "flags",
    [
        *({"arms": "offx4"}, {"stop": "none"}, {"ties": "first"}, {"system": "Hi."}),
        *({"temperature": 0}, {"max_tokens": 99}, {"answers": "exact"}),
    ],
    ids=str,
)
def test_a_flag_that_departs_from_the_advice_wins_and_voids_the_reliability(tmp_path, swept, flags):
    made = drafted(questions(tmp_path, 1), advice_of(swept), **flags)
    like = Like.model_validate(made.material["like"])
    assert (like.changed, like.reliability) == (tuple(f"--{name}".replace("_", "-") for name in flags), {})
    assert like.changed[0] in made.warnings[-1]


def test_another_model_behind_the_same_name_has_no_reliability(tmp_path, swept):
    def answer(call):
        return reply("#### 1", model="v" + item_of(call)["id"])

    same, other = Solved(answer, questions(tmp_path, 2), advice_of(swept)).answers
    assert same.reliability and not other.reliability


def test_a_users_grader_is_not_run_without_a_key(tmp_path):
    (grader := tmp_path / "grade.py").write_text("print(1)")
    swept = Swept(solved, data=arithmetic(tmp_path, 1), arms="offx1", grader=f"{sys.executable} -S {grader}")
    made = Solved(lambda call: "#### Paris", questions(tmp_path, 1), advice_of(swept))
    assert (made.sweep.grader.command, made.answers[0].answer) == ((), "Paris")
    assert "ungraded" not in repr(made.results())


def test_sweeps_whose_advice_cannot_be_followed(tmp_path, swept):
    data, path = {"data": arithmetic(tmp_path, 2), "arms": "offx1"}, questions(tmp_path, 1)
    for sweep, state, words in [
        (swept, RunState.RUNNING, "still running"),
        (Swept(lambda call: reply("", finish=Finish.LENGTH), **data), RunState.DONE, "No arm is recommended"),
        (Swept(lambda call: "#### 0", **data), RunState.DONE, "No arm got an item right"),
        (Swept(solved, suite="countdown5", n=1, arms="offx1"), RunState.DONE, "Countdown"),
        (both := Swept(solved, suite="countdown5,custom", n=1, **data), RunState.DONE, "2 for custom"),
    ]:
        with pytest.raises(UserError, match=words):
            advice_of(sweep, state)
    assert advice_of(both, number=2).sweep.suite == "custom"
    with pytest.raises(UserError, match="is simulated, so its advice says nothing of local"):
        drafted(path, advice_of(swept), model="local")


def test_an_unfinished_sweep_advises_on_its_finished_items(tmp_path, swept):
    del swept.inline.closed["0/000006/0"]
    made = drafted(questions(tmp_path, 1), advice_of(swept, RunState.PAUSED))
    assert "rests on 6 of its 24 items" in made.warnings[-1]
    assert made.material["like"]["reliability"] == {}


def test_an_import_needs_a_model_and_lends_its_reliability_only_to_its_own(run, tmp_path):
    rows = [{"id": n, "gold": n, "reply": str(n), "model": "org/DeepSeek-Flash"} for n in range(12)]
    solve = "solve", questions(tmp_path, 1), "--like", run("import", rows)["run"], "--dry-run"
    with pytest.raises(UserError, match=r"is an import.*--model org/DeepSeek-Flash"):
        run(*solve)
    own, other = (run(*solve, "--model", model)["like"] for model in ("deepseek-flash", "deepseek-v4-pro"))
    assert own["reliability"]["unanimous"]["items"] == 12
    assert (other["changed"], other["reliability"]) == (["--model"], {})


def measured(pools, size, rules):
    rows = rows_of(pools, size)
    return by_degree(Estimator(rows), *rows.sweep.arms, rules)


def test_replays_of_few_items_are_not_enough_to_tell():
    mixed, rules = [sample("a"), sample("b")] * 40, Rules(StopRule.NONE, Ties.FIRST)
    assert reliability(measured([mixed] * 9, 2, rules)) == {}
    assert {each.items for each in reliability(measured([mixed] * 12, 2, rules)).values()} == {11}


def test_reliability_is_that_of_the_rules_asked_for():
    pools = [[sample("b", 9), sample("a", 1)]] * 10
    found = {ties: reliability(measured(pools, 2, Rules(StopRule.NONE, ties))) for ties in Ties}
    assert found[Ties.WRONG] == {} and found[Ties.SHORTEST]["split"].right == 10.5 / 11
    assert found[Ties.FIRST]["split"].right == pytest.approx(0.5, abs=0.1)


def test_reliability_from_aime_2024_holds_on_aime_2025():
    with gzip.open(public_data("recorded-samples/aime.jsonl.gz"), "rt") as file:
        rows = [row for row in map(json.loads, file) if row["model"] == "gpt-oss-20b"]
    pools = [
        [
            {"vote": vote or None, "right": vote == row["gold"], "usage": {"output": tokens}}
            for vote, tokens in zip(row["answers"], row["tokens"], strict=True)
        ]
        for row in rows
    ]
    shares = measured(pools, 8, Rules(StopRule.LEAD, Ties.SHORTEST))
    seen = np.array([row["suite"] == "aime2024" for row in rows])
    stated, found = reliability(shares[:, :, seen]), reliability(shares[:, :, ~seen])
    assert "unanimous" in stated.keys() & found.keys()
    for degree in stated.keys() & found.keys():
        assert stated[degree].interval[0] <= found[degree].right <= stated[degree].interval[1]
