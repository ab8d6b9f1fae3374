"""Files that could be read in two ways: samples to import, data sets, and the items that runs share."""

import json
from pathlib import Path

import pytest

from models.errors import UserError
from tests.sweep.support import drafted

SAMPLES = Path(__file__).with_name("samples")
ITEMS = (1, 2, 3)


def pooled(*variants):
    """For each item, a row for each variant. The first one's reply is right, and the others' are wrong."""
    return [
        {"id": n, "gold": n, "reply": f"#### {n + at}"} | variant
        for n in ITEMS
        for at, variant in enumerate(variants)
    ]


def arms(found):
    return {arm["label"]: arm["accuracy"] for arm in found["comparisons"][0]["arms"]}


def test_two_keys_are_refused_until_one_is_named(run):
    with pytest.raises(
        UserError, match=r"line 1: answer and gold could both be the answer key.*'77' and '1'"
    ):
        run("import", SAMPLES / "answer-and-gold.jsonl")
    assert arms(run("import", SAMPLES / "answer-and-gold.jsonl", "--columns", "answer=gold")) == {
        "defaultx1": 0
    }


def test_the_reading_is_printed_and_kept(run):
    found = run("import", SAMPLES / "matharena.jsonl", "--columns", "reply=answer,answer=gold_answer")
    assert arms(found) == {"good x1": 1, "good x2": 1, "bad x1": 0, "bad x2": 0}
    assert "model = model_name" in " ".join(run.stderr.split()) and "Not read: idx_answer" in run.stderr
    assert found["reading"]["columns"]["answer"] == ["gold_answer"]
    assert run("status")["reading"] == found["reading"]


def test_a_generation_under_two_filters_is_one_sample(run):
    file = SAMPLES / "lmeval-two-filters.jsonl"
    found = run("import", file, "--columns", "id=doc_id,reply=resps.0")
    assert (arms(found), found["reading"]["repeated_rows"]) == ({"defaultx1": 0.5}, 4)


def test_a_batchs_output_has_no_key(run):
    with pytest.raises(UserError, match="Give them with --data"):
        run("import", SAMPLES / "openai-batch.jsonl")


@pytest.mark.parametrize(
    ("more", "field"),
    [
        ({"answer": 77}, "answer key"),
        ({"correct_answer": "2"}, "answer key"),
        ({"completion": "#### 2"}, "reply"),
        ({"question": "What is 1?", "problem": "What is 2?"}, "question"),
        ({"effort": "low", "reasoning_effort": "high"}, "effort"),
        ({"output_tokens": 5, "tokens": 9}, "output_tokens"),
        ({"output_tokens": 5, "usage": {"completion_tokens": 9}}, "output_tokens"),
        ({"finish": "stop", "finish_reason": "length"}, "finish"),
        ({"score": 1, "reward": 2}, "score"),
    ],
    ids=str,
)
def test_columns_that_disagree_are_refused(run, more, field):
    with pytest.raises(UserError, match=f"line 4: .* could both be the {field}, and they disagree"):
        run("import", [*pooled({}), pooled({})[0] | more])


def test_columns_that_agree_are_read(run):
    row = {"id": "a", "item": 7, "question": "Half?", "prompt": "Be brief.\nHalf?", "problem": 7}
    row |= {"answer": r"So it is \boxed{\frac{1}{2}}.", "gold": 0.5, "target": "", "reply": "#### 1/2"}
    row |= {"model": "M", "model_id": "org/m", "input_tokens": 4, "output_tokens": 5, "tokens": 9}
    found = run("import", [row | {"answer": r"\dfrac12", "reference": row["answer"]}])
    assert [(arm["model"], arm["accuracy"], arm["cost"]) for arm in found["arms"]] == [("M", 1, 9)]
    assert found["reading"]["columns"]["answer"] == ["answer", "reference", "gold"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([row | {"id": at, "item": row["id"]} for at, row in enumerate(pooled({}, {}))], "id and item could"),
        ([row | {"id": at, "question": f"{row['id']}?"} for at, row in enumerate(pooled({}, {}))], "share 3"),
        (pooled({"model": "m", "model_id": "m-1"}, {"model": "m", "model_id": "m-2"}), "both be the model"),
        (pooled({"question": "Why?"}, {"question": "How?"}), "another question here"),
        ([{"id": 1, "answer": 7, "reply": "#### 7", "solution": "1"}], "answer and solution could"),
        ([{"id": 1, "answer": 7, "reply": "#### 7", "correct": False}], "may be the model's answer"),
        (pooled({"input_tokens": 9, "hit": 3, "miss": 3, "output_tokens": 1}), "must add up"),
        (pooled({"temperature": 0.2}, {"temperature": 1}), "temperature tells"),
        (pooled({"who": "a"}, {"who": "b"}), "who tells .* 'a' and 'b'"),
        (pooled({"step": 1000}, {"step": 2000}), "step tells"),
        (pooled({"thinking": True}, {"thinking": False}), "thinking tells"),
        (pooled({"hint": ""}, {"hint": "Count."}), "hint tells"),
        (pooled({"meta": {"model": "a"}}, {"meta": {"model": "b"}}), "meta.model tells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_another_reading_is_refused(run, tmp_path, rows, words):
    with pytest.raises(UserError, match=words):
        run("import", rows)
    assert not (tmp_path / "results").exists()


def test_a_setting_is_compared_or_pooled_on_request(run):
    rows = pooled({"temperature": 0.2}, {"temperature": 1})
    compared = run("import", rows, "--columns", "setting=temperature")
    assert arms(compared) == {"temperature 0.2 x1": 1, "temperature 1 x1": 0}
    assert arms(run("import", rows, "--columns", "ignore=temperature")) == {"defaultx1": 0.5, "defaultx2": 0}


@pytest.mark.parametrize(
    ("rows", "samples"),
    [
        (pooled({"k": 1, "seed": 5, "correct": True}, {"k": 2, "seed": 9, "correct": False}), 2),
        (pooled({"top_p": "0.90"}, {"top_p": 0.9}), 2),
        (pooled({"sample": 0}, {"sample": 1}) * 2, 2),
        (pooled({"sample_id": "of the item"}, {"sample_id": "of the item"}) * 2, 4),
        (pooled({"sample": 0}) + pooled({"sample": 1}), 2),
        (pooled({}) * 2, 2),
        (pooled({"parser": "a"}, {"parser": "a"}) + pooled({"parser": "b"}, {"parser": "b"}), 2),
    ],
)
def test_equal_replies_are_one_sample_only_where_a_column_shows_it(run, rows, samples):
    assert max(arm["samples"] for arm in run("import", rows)["arms"]) == samples


def test_our_own_export_counts_each_sample_once(run):
    run("import", pooled({}, {}))
    rows = [*map(json.loads, run("export", as_json=False).splitlines())]
    found = run("import", rows * 2)
    assert (found["reading"]["repeated_rows"], arms(found)["defaultx1"]) == (6, 0.5)
    with pytest.raises(UserError, match="line 7: an earlier row has another sample"):
        run("import", [*rows, rows[0] | {"reply": "#### 9"}])


def bare(keys, **more):
    return [{"id": at, "gold": key, "reply": f"#### {key}"} | more for at, key in enumerate(keys)]


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        (bare("ABCD" * 5), bare("ABCC" * 5), 0),
        (bare("ABCD", suite="law"), bare("ABCD", suite="art"), 0),
        (bare("1111", model="a"), bare("1111", model="b"), 0),
        (bare("1234"), [row | {"question": f"{row['id']}?"} for row in bare("1243")], 0),
        (bare(["01", 2, 3, 4]), bare("12345"), 4),
        (bare("1234"), [row | {"question": f"{row['id']}?"} for row in bare("1234")], 4),
    ],
)
def test_ids_without_questions_match_only_if_the_keys_show_one_suite(run, first, second, shared):
    runs = [run("import", rows)["run"] for rows in (first, second)]
    if shared:
        assert run("compare", *runs)["comparisons"][0]["items"] == shared
    else:
        with pytest.raises(UserError, match="no finished item in common"):
            run("compare", *runs)


def test_two_suites_in_one_file_are_ranked_apart(run):
    found = run("import", bare("1234", model="a", suite="law") + bare("1234", model="b", suite="art"))
    assert [each["sweeps"] for each in found["comparisons"]] == [[0], [1]]


@pytest.mark.parametrize(
    ("more", "field", "named"),
    [
        ({"gold": 2}, "answer key", "answer=gold"),
        ({"problem": "R?"}, "question", "question=problem"),
        ({"choices": ["x", "y"], "answer": "B", "answer_index": 0}, "answer key", "answer=answer"),
        ({"choices": ["x", "y"], "options": ["v", "w"], "answer": "B"}, "choices", "choices=options"),
    ],
    ids=str,
)
def test_a_data_set_whose_columns_disagree_is_refused_until_one_is_named(tmp_path, more, field, named):
    (data := tmp_path / "rows.jsonl").write_text(json.dumps({"question": "Q?", "answer": 1} | more))
    with pytest.raises(UserError, match=f"line 1: .* could both be the {field}"):
        drafted(data=data)
    assert drafted(data=data, columns=named).items


def test_a_data_set_may_say_the_same_twice(tmp_path):
    turns = [
        {"role": "user", "content": "Solve.\nQ?"},
        {"role": "assistant", "content": "It is 18, I think."},
    ]
    row = {"problem": "Q?", "messages": turns, "answer": "9 + 9\n#### 18", "target": 18.0}
    (data := tmp_path / "rows.jsonl").write_text(json.dumps(row))
    ((item,),) = drafted(data=data).items.values()
    assert item["reference"] == "18"
