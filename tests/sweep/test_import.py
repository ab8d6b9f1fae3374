"""`producer import` and `producer compare`, in this process."""

import csv
import gzip
import json
import random
from pathlib import Path
from statistics import fmean

import pytest

from models.errors import UserError
from models.exchange import Finish, Usage
from models.jobs import Finished
from producer.kinds.sweep.output import exports
from tests.support.needs import public_data
from tests.sweep.support import Swept, item_of, reply, solved
from worker.kinds.sweep.design import StopRule, Ties
from worker.kinds.sweep.samples import Sample
from worker.kinds.sweep.voting import Rule


def row(item, reply, **more):
    return {"id": item, "question": f"What is {item}?", "answer": item, "reply": reply} | more


def accuracies(found):
    return {arm["arm"]: arm["accuracy"] for arm in found["arms"]}


def test_rows_are_samples_in_order_and_nothing_is_spent(run):
    replies = ["#### 0", "#### 1", "So \\boxed{1}.", "No idea."]
    rows = [row(1, text, effort="Low", input_tokens=10, output_tokens=100) for text in replies]
    found = run("import", rows, "--price", "0,1,2", "--stop", "none", "--credit", "By A. N. Other.")
    assert (found["state"], found["calls"], found["usd"], found["simulated"]) == ("done", 0, "0", False)
    assert accuracies(found) == {"lowx1": 0, "lowx2": 0, "lowx4": 1}
    assert (found["arms"][0]["pooled"]["accuracy"], found["arms"][2]["usd"]) == (0.5, "0.00084")
    two = found["sweeps"][0]["at_k"][1]
    assert [two[name] for name in ("avg@k", "pass@k", "maj@k")] == pytest.approx([1 / 2, 5 / 6, 1 / 2])
    assert "REPLAY of samples that were generated elsewhere. By A. N. Other." in run("status", as_json=False)
    assert [json.loads(line)["reply"] for line in run("export", as_json=False).splitlines()] == replies
    assert accuracies(run("rescore", "--answers", "exact", "--ties", "first"))["lowx4"] == 1


@pytest.mark.parametrize(
    "text",
    [
        '{"id": 7, "answer": 7, "replies": ["3", "#### 7"], "tokens": [900, 1200], "score": [0.5, 2]}',
        '{"item": 7, "gold": "7", "answers": [3, 7], "tokens": [900.0, "1,200"], "reward": ["5e-1", 2]}',
        "\ufeffMine\r\n\r\nID;Answer;Reply;Output Tokens;Score\r\n7;7;3;900;0,5\r\n;;\r\n7;7;7;1200;2\r\n",
        'id,answer,reply,output_tokens,score\n7,7,"[\'#### 3\', \'#### 7\']","[900, 1200]","[0.5, 2]"\n',
    ],
)
def test_shapes_of_one_file(run, tmp_path, text):
    (tmp_path / "samples.gz").write_bytes(gzip.compress(text.encode()))
    (arm,) = run("import", "samples.gz", "--arms", "x2", "--select", "score")["arms"]
    assert (arm["accuracy"], arm["tokens"]["output"]) == (1, 2100)


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        ([{"id": 1, "answer": 1}], "", "line 1: no column holds the reply"),
        ([row(1, "1"), row(1, "1", answer=2)], "", "line 2: '1' has the answer key '2' here"),
        ([row(1, ["1", "2"], output_tokens=50)], "", "one value for each of the row's 2 replies"),
        ([row(1, "1", output_tokens=-5)], "", "'-5', which is no count"),
        ([row(1, "1", output_tokens="1.200")], "", "'1.200', which is no count"),
        ([row(1, "1", score=True)], "", "A verdict of right or wrong is no score"),
        ([row(1, [{"text": "1"}])], "", "--columns reply=reply.text"),
        ([row(1, "1", model="a"), row(2, "2")], "", "line 2: some rows name a model"),
        ([row(1, [])], "", "Every list of replies"),
        ([row(1, "1"), row("two", "2")], "", "'two' is no numeric answer"),
        ([row(1, "1")], "--columns score=rm", "has a column 'rm'"),
        ([row(1, "1")], "--select score", "needs scores"),
        ([row(1, "1")], "--stop verify", "would have to read the answer key"),
        ([row(1, "1")], "--price other=1,1,1", "the models are: imported"),
        ([row(1, "1", effort="low")], "--arms lowx1,highx1", "No sample has the effort 'high'"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(run, tmp_path, rows, flags, words):
    with pytest.raises(UserError, match=words):
        run("import", rows, *flags.split())
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    "flags",
    [
        {"stop": "verify", "ties": "random", "independent": True},
        {"stop": "lead", "ties": "shortest", "repeats": 2},
    ],
)
def test_our_own_export_imports_to_the_same_results(run, tmp_path, flags):
    draw = random.Random(0)

    def answer(call):
        numbers = item_of(call)["numbers"]
        texts = [solved(call), *(f"#### {sign.join(map(str, numbers))}" for sign in "+*"), "-"]
        if draw.random() < 0.04:
            return Finished(failure="HTTP 400")
        return reply(
            draw.choice(texts), draw.randint(1, 99), draw.choice([Finish.STOP] * 9 + [Finish.LENGTH])
        )

    swept = Swept(answer, suite="countdown5", n=4, seed="0,1", arms="offx1,offx5,lowx2", **flags)
    exports.write(swept.stored(tmp_path), swept.analysis, tmp_path)
    ours, again = json.loads((tmp_path / "sweep.json").read_text()), run("import", "samples.csv")
    assert any(arm["missing"] for arm in ours["arms"])
    assert (again["arms"], again["simulated"]) == (ours["arms"], True)
    assert [each["arms"] for each in again["comparisons"]] == [each["arms"] for each in ours["comparisons"]]


def test_verdicts_in_the_score_column_are_never_advised_as_a_rule(run):
    found = run("import", [row(n, ["0", str(n)], score=[0, 1]) for n in (1, 2)])["sweeps"][0]
    assert {rule["select"] for rule in found["rules"]} == {"vote"}
    assert "look like verdicts" in found["warnings"][0]


def test_models_share_one_front_and_one_recommendation(run):
    def rows(model, reach, tokens, order):
        return [row(n, str(n * (n <= reach)), model=model, output_tokens=tokens) for n in order]

    small, big = rows("small", 20, 10, range(1, 61)), rows("<b>big</b>", 55, 900, range(60, 0, -1))
    small[-1]["model"] = "SMALL"
    found = run("import", small + big + rows("poor", 10, 500, range(1, 51)))
    (joint,) = found["comparisons"]
    assert (joint["items"], joint["pick"]["model"]) == (50, "<b>big</b>")
    assert [(arm["accuracy"], arm["pareto"]) for arm in joint["arms"]] == [
        (0.4, True),
        (1, True),
        (0.2, False),
    ]
    assert joint["arms"][0]["behind_best"]["clear"]
    assert {sweep["recommendation"] for sweep in found["sweeps"]} == {joint["recommendation"]}
    html = Path(found["folder"], "report.html").read_text()
    assert "<b>big" not in html and html.count('aria-label="Accuracy against tokens"') == 2, "wide and narrow"


def test_recorded_aime_samples_score_as_a_plain_replay_of_the_rule_does(run):
    with gzip.open(public_data("recorded-samples/aime.jsonl.gz"), "rt") as file:
        rows = [each for each in map(json.loads, file) if each["model"] == "Qwen3-14B"]
    rule, draw, played = Rule(StopRule.LEAD, Ties.SHORTEST), random.Random(0), []
    for each in rows:
        said = zip(each["answers"], each["tokens"], strict=True)
        pool = [Sample(vote=answer or None, usage=Usage(output=tokens)) for answer, tokens in said]
        for order in (draw.sample(pool, 8) for _ in range(40)):
            read = order[: rule.needs([sample.vote for sample in order], 8)]
            chosen, _ = rule.choose(read, "")
            played.append((bool(chosen) and chosen.vote == each["gold"], sum(s.length for s in read)))
    flags = "--arms", "x8", "--stop", "lead", "--ties", "shortest", "--answers", "exact"
    found = run("import", rows, *flags)
    pooled, (right, tokens) = found["arms"][0]["pooled"], map(fmean, zip(*played, strict=True))
    assert found["sweeps"][0]["items"] == 60, "the two years use the same ids"
    assert (pooled["accuracy"], pooled["tokens"]) == (
        pytest.approx(right, abs=0.01),
        pytest.approx(tokens, rel=0.03),
    )


def test_compare_finds_runs_by_name_and_lists_what_changed(run):
    run("import", [row(n, str(n * (n != 1))) for n in range(1, 6)], "--name", "before")
    run("import", [row(n, "=1+8" if n == 2 else str(n)) for n in range(6, 0, -1)], "--name", "after")
    found = run("compare", "before", "after")
    (joint,) = found["comparisons"]
    assert (joint["items"], [arm["label"] for arm in joint["arms"]]) == (5, ["before x1", "after x1"])
    assert [(item["item"], item["change"]) for item in found["changed_items"]] == [
        ("2", "lost"),
        ("1", "gained"),
    ]
    with Path(found["folder"], "changes.csv").open() as file:
        assert next(csv.DictReader(file))["answer_before"] == "2"
    assert "Items that changed" in run("compare", "before", "after", as_json=False)

    run("import", [{"id": 1, "question": "Another question", "answer": 1, "reply": "1"}], "--name", "other")
    with pytest.raises(UserError, match="no finished item in common"):
        run("compare", "before", "other")
    with pytest.raises(UserError, match="different runs"):
        run("compare", "before", "before")


def test_a_grader_runs_on_several_items_at_once_and_each_keeps_its_grade(run, tmp_path):
    # The first item's grader ends only after the last one's. A key is tried alone, before them.
    (tmp_path / "grade").write_text("""case $(cat) in
        *first*) until [ -e last ]; do sleep 0.01; done; echo 1;;
        *last*) touch last; echo 0;;
        *) echo 1;;
    esac""")
    rows = [row(1, "#### first"), row(2, "#### 2"), row(3, "#### last")]
    run("import", rows, "--grader", "sh grade")
    samples = [json.loads(line) for line in run("export", as_json=False).splitlines()]
    assert [(each["item"], each["verdict"]) for each in samples] == [
        ("1", "right"),
        ("2", "right"),
        ("3", "wrong"),
    ]
