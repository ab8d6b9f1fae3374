"""Data sets in the shapes in which they are published."""

import gzip
import json
import sys
from collections import Counter

import pyarrow
import pyarrow.parquet
import pytest

from models.errors import UserError
from tests.sweep.support import drafted

GASES = ["argon", "neon", "xenon"]
ASKED = "Q?\nA. argon\nB. neon\nC. xenon\n"
GPQA = (
    "Record ID,Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2,Incorrect Answer 3\n"
    + "".join(f"r{number},Q{number}?,neon,argon,xenon,radon\n" for number in range(200))
)


@pytest.fixture
def saved(tmp_path):
    def save(*rows, name="rows"):
        text = rows[0] if isinstance(rows[0], str) else "\n".join(map(json.dumps, rows))
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def items(data, **flags):
    (found,) = drafted(data=data, **flags).items.values()
    return found


def right_text(item):
    return item["choices"]["ABCD".index(item["reference"])]


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Q?", "choices": GASES, "answer": 1},
        {"question": "Q?", "choices": GASES, "answer": "Neon"},
        {"question": "Q?", "options": GASES, "answer": "(b)", "answer_index": 1},
        {"question": "Q?", "choices": {"text": GASES, "label": ["A", "B", "C"]}, "answerKey": "B"},
        {"question": "Q?", "choices": {"text": GASES, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"question": "Q?", "options": dict(zip("ABC", GASES, strict=True)), "answer": "B"},
        {"question": {"stem": "Q?", "choices": [{"text": gas} for gas in GASES]}, "answerKey": "B"},
        {"question": "Q?", "choices": GASES, "label": [0, 1, 0]},
        "question,options,answer\nQ?,\"['argon', 'neon', 'xenon']\",B\n",
        "question,options,answer\nQ?,\"['argon' 'neon'\n 'xenon']\",1\n",
        "question,Option A,Option B,Option C,Option D,answer\nQ?,argon,neon,xenon,,B\n",
    ],
    ids=str,
)
def test_every_shape_of_choices_gives_the_same_item(saved, row):
    (item,) = items(saved(row))
    assert item["prompt"].startswith(ASKED) and item["reference"] == "B"


def test_a_list_that_pandas_wrote_keeps_its_bars(saved):
    (item,) = items(saved("question,options,answer\nQ?,\"['|x|', '\\\\frac{x}{2}', '100%']\",A\n"))
    assert item["choices"] == ["|x|", r"\frac{x}{2}", "100%"] and "C. 100%\n" in item["prompt"]


def test_every_format_gives_the_same_items_gzipped_or_not(saved, tmp_path):
    rows = [{"question": f"Q{at}?", "options": GASES, "answer": at} for at in range(3)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), parquet := tmp_path / "a.parquet")
    wanted = items(lines := saved(*rows, name="a.jsonl"))
    for path in (lines, saved(json.dumps(rows, indent=1), name="a.json"), parquet):
        (zipped := tmp_path / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        assert items(path) == items(zipped) == wanted


def test_a_key_that_fits_two_readings_is_refused_until_a_flag_decides(saved):
    digits = {"question": "Q?", "choices": ["3", "2", "0", "1"], "answer": 2}
    with pytest.raises(UserError, match=r"line 1: .* text or an index.* --key-is text or --key-is index0"):
        items(saved(digits))
    decided = {name: right_text(*items(saved(digits), key_is=name)) for name in ("text", "index0", "index1")}
    assert decided == {"text": "2", "index0": "0", "index1": "2"}
    with pytest.raises(UserError, match="a letter or a choice's text"):
        items(saved({"question": "Blood type?", "choices": ["O", "A", "B"], "answer": "A"}))


def test_many_keys_of_which_none_is_0_are_not_taken_to_count_from_0(saved):
    rows = [{"question": f"Q{at}?", "choices": [*GASES, "none"], "answer": 1 + at % 3} for at in range(30)]
    with pytest.raises(UserError, match="may count from 0 or 1"):
        items(saved(*rows))


@pytest.mark.parametrize(("other_key", "right"), [(0, "0"), (3, "2"), ("argon", "2")])
def test_the_other_rows_settle_a_doubtful_key(saved, other_key, right):
    digits = {"id": "digits", "question": "Q?", "choices": ["3", "2", "0"], "answer": 2}
    found = items(saved(digits, {"id": "gases", "question": "R?", "choices": GASES, "answer": other_key}))
    assert [right_text(item) for item in found if item["id"] == "digits"] == [right]


def test_right_and_wrong_columns_are_shuffled_by_the_seed(saved):
    found = items(saved(GPQA))
    assert {right_text(item) for item in found} == {"neon"}
    assert all(f"{item['reference']}. neon\n" in item["prompt"] for item in found)
    assert min(Counter(item["reference"] for item in found)[letter] for letter in "ABCD") > 30
    assert found == items(saved(GPQA), columns="question=Question,answer=Correct Answer")
    reseeded = {item["id"]: item["choices"] for item in items(saved(GPQA), seed=1)}
    assert any(reseeded[item["id"]] != item["choices"] for item in found)


@pytest.mark.parametrize(
    ("keys", "flags", "moved"),
    [
        ("C" * 9, {}, True),
        ("C" * 9, {"shuffle": False}, False),
        ("ABC" * 3, {}, False),
        ("ABC" * 3, {"shuffle": True}, True),
    ],
)
def test_other_choices_are_shuffled_if_their_order_tells(saved, keys, flags, moved):
    rows = [{"question": key, "choices": GASES, "answer": key} for key in keys]
    found = items(saved(*rows), **flags)
    assert any(item["choices"] != GASES for item in found) == moved
    assert all(right_text(item) == GASES["ABC".index(item["prompt"][0])] for item in found)


def test_an_own_prompt_can_neither_undo_the_shuffle_nor_show_the_key(saved):
    for template, words in (
        ("{{ question }}", "new order"),
        ("{{ options }} {{ incorrect_answer_1 }}", "key"),
    ):
        with pytest.raises(UserError, match=words):
            items(saved(GPQA), prompt=saved(template, name="p.j2"))
    nested = saved({"prompt": "Q?", "reward_model": {"ground_truth": "5"}})
    with pytest.raises(UserError, match="answer key"):
        items(nested, prompt=saved("{{ reward_model }}", name="p.j2"))


@pytest.mark.parametrize(
    ("row", "flags", "keys"),
    [
        ({"prompt": "Q?", "reward_model": {"ground_truth": "5"}}, {}, ["5"]),
        ({"a": {"text": "Q?"}, "b": [{"Key": 5}]}, {"columns": "question=a.text,answer=b.0.key"}, ["5"]),
        ({"question": "Q?", "final_answer": ["$5$"]}, {}, ["5"]),
        ({"input": "Q?", "target": ["Bombay", "Mumbai"]}, {}, ["Bombay", "Mumbai"]),
        ("input,target\nQ?,\"['5', 'five']\"", {}, ["5", "five"]),
        ('input,target\nQ?,"[0, 1]"', {}, ["[0, 1]"]),
    ],
)
def test_keys_that_are_nested_or_several(saved, row, flags, keys):
    (item,) = items(saved(row), **flags)
    assert item["prompt"].startswith("Q?\n") and [item["reference"], *item.get("also", ())] == keys


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"question": "Q?", "choices": GASES, "answer": 7}, "'7' is neither"),
        ({"question": "Q?", "answer": {"value": 1}}, "answer=answer.NAME"),
        ({"question": "Q?", "answer": []}, "missing or empty"),
        ({"input": [{"role": "assistant", "content": "5"}], "target": 5}, "must end with the user's"),
        ({"input": [{"role": "user", "content": [{"type": "image"}]}], "target": 5}, "text alone"),
        ("question,options,answer\nQ?,\"['|x|', 'y\",A", "cut off"),
    ],
)
def test_rows_that_cannot_be_asked_are_named(saved, row, words):
    with pytest.raises(UserError, match=rf"line \d: .*{words}"):
        items(saved(row))


def test_the_hub_needs_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(UserError, match=r"proofmill\[hf\]"):
        items("hf:owner/name")


@pytest.fixture
def hub(tmp_path, tmp_path_factory, monkeypatch):
    """The test's folder, as a data set."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path_factory.mktemp("cache")))
    return f"hf:{tmp_path}"


KEYS = ["007", "NA", "0.10", "2024-01-01"]
KEYED = [{"question": f"Q{at}?", "answer": key} for at, key in enumerate(KEYS)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test.csv", "question,answer\n" + "".join(f"Q{at}?,{key}\n" for at, key in enumerate(KEYS[:3]))),
        ("test.tsv", "\ufeffQuestion\tAnswer\r\nQ?\t5\r\nR?\t2.50\r\n"),
        ("test.json", json.dumps(KEYED, indent=1)),
        ("test.jsonl", json.dumps(KEYED[3])),
        ("test.jsonl", '{"question": "Q?", "answer": 5}\n{"question": "R?", "answer": "x"}'),
    ],
    ids=["csv", "tsv", "json", "dates", "mixed"],
)
def test_a_hub_data_set_reads_as_its_file_does(saved, hub, name, text):
    assert items(saved(text, name=name), answers="exact") == items(hub, answers="exact")


def test_a_hub_data_set_in_parquet_or_with_a_layout_of_its_own(saved, tmp_path, hub):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(KEYED), tmp_path / "a.parquet")
    saved("Q?,neon\n", name="b.csv")
    bare = "- config_name: bare\n  data_files: b.csv\n  column_names: [question, answer]\n"
    saved(f"---\nconfigs:\n{bare}---\n", name="README.md")
    assert [item["reference"] for item in items(hub)] == ["neon"]
    for name in ("README.md", "b.csv"):
        (tmp_path / name).unlink()
    assert {item["reference"] for item in items(hub, answers="exact")} == set(KEYS)


def test_a_configuration_and_split_of_a_local_hub_folder(saved, hub):
    card = "---\nconfigs:\n"
    for config in ("easy", "hard"):
        card += f"- config_name: {config}\n  data_files:\n"
        for split in ("train", "test"):
            saved(
                {"question": f"{config} {split}", "choices": GASES, "answer": 0},
                name=f"{config}-{split}.jsonl",
            )
            card += f"  - split: {split}\n    path: {config}-{split}.jsonl\n"
    saved(card + "---\n", name="README.md")
    assert items(hub, hf_config="hard")[0]["prompt"].startswith("hard test\nA. argon")
    assert items(hub, hf_config="easy", hf_split="train")[0]["prompt"].startswith("easy train")
    for flags, words in (
        ({}, "easy.*hard.*--hf-config"),
        ({"hf_config": "easy", "hf_split": "dev"}, "train, test"),
    ):
        with pytest.raises(UserError, match=words):
            items(hub, **flags)
