"""Imports of other tools' logs. `benchmarks/real_logs.py` had the real tools write those in samples/logs."""

import csv
import gzip
import json
import random
import shutil
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from models.errors import UserError
from producer.inputs import archives
from producer.kinds.sweep.importing.logs import files
from tests.support.needs import public_data

INSPECT, LM_EVAL = (Path(__file__).with_name("samples") / "logs" / tool for tool in ("inspect", "lm-eval"))


def only(folder, pattern="*"):
    (path,) = (each for each in folder.rglob(pattern) if each.is_file())
    return path


def samples(run):
    return [json.loads(line) for line in run("export", as_json=False).splitlines()]


def tallies(found):
    return {
        each["grader"]: (each["compared"], each["differ"]) for each in found["reading"]["grades"]["graders"]
    }


def json_log():
    return json.loads(only(INSPECT / "json").read_text())


def saved(log, name="log.json"):
    Path(name).write_text(json.dumps(log))
    return name


def header_of(path):
    with closing(archives.Archive(path, 10**6)) as archive:
        return archive.object_in("header.json").fields


def test_a_folder_of_inspect_logs_has_inspects_own_tokens_and_grades(run):
    found = run("import", INSPECT / "models", "--stop", "none")
    assert (found["simulated"], found["comparisons"][0]["items"]) == (True, 4)
    for header in map(header_of, (INSPECT / "models").iterdir()):
        ((model, usage),) = header["stats"]["model_usage"].items()
        (arm,) = (arm for arm in found["arms"] if (arm["model"], arm["samples"]) == (model, 4))
        names = ("input_tokens_cache_read", "input_tokens", "output_tokens", "reasoning_tokens")
        ours = [arm["tokens"][kind] for kind in ("hit", "miss", "output", "reasoning")]
        assert ours == [usage[name] for name in names] and all(ours)
        assert (arm["accuracy"], arm["usd"]) == (1, None)
    assert tallies(found) == {"match": (32, 8), "includes": (32, 0)}
    first = samples(run)[:4]
    assert [row["verdict"] for row in first] == ["right", "wrong", "right", "right"]
    assert all(row["thought"] and "999" not in row["reply"] and row["usd"] is None for row in first)


def test_differences_are_listed_everywhere(run):
    log = json_log()
    log["samples"][0] |= {"id": "=<b>x", "target": "12"}
    found = run("import", saved(log))
    ours = {"item": "=<b>x", "theirs": "right", "ours": "wrong", "answer": "11", "reference": "12"}
    listed = found["reading"]["grades"]["differences"]
    assert listed[0].items() >= ours.items() and found["reading"]["grades"]["differ"] == len(listed) == 2
    with Path(found["folder"], "grade_differences.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows[0].items() >= (ours | {"item": "'=<b>x"}).items() and len(rows) == 2
    shown = " ".join(run("status", as_json=False).split())
    assert "differ from theirs in 2 of 4" in shown and "=<b>x #1 right wrong 11 12" in shown
    html = Path(found["folder"], "report.html").read_text()
    assert "differ from theirs in 2 of 4" in html and "=&lt;b&gt;x #1" in html and "<b>x" not in html


def test_the_one_wrong_label_of_recorded_replies_is_found(run):
    with gzip.open(public_data("recorded-replies/math-x8.jsonl.gz"), "rt") as file:
        found = run("import", [*map(json.loads, file)][68:76])
    assert [row["reference"] for row in found["reading"]["grades"]["differences"]] == ["10{,}000"]


@pytest.mark.parametrize(
    ("folder", "arms", "words"),
    [
        ("efforts", {"lowx1": (0.75, 0, 56), "highx1": (0.75, 0, 56)}, ""),
        ("judged", {"defaultx1": (0.75, 0, 56)}, ""),  # Without the grading model's tokens.
        ("faults", {"defaultx1": (0.6, 1, 256)}, "400 - Simulated"),
        ("limit", {"defaultx1": (0, 0, 56)}, "cut off 100.0%"),
        ("stopped", {"defaultx1": (0.75, 2, 56)}, "its status is 'error'"),
        ("killed", {"defaultx1": (2 / 3, 0, 44)}, "holds 3 of 4 samples"),
        ("retried", {"defaultx1": (0.8, 0, 59)}, "another try replaces"),
        ("cached", {"defaultx1": (0.75, 0, 56)}, ""),
        ("choice", {"defaultx1": (1 / 3, 0, 36)}, ""),
        ("shuffled", {"defaultx1": (1 / 3, 0, 36)}, ""),
    ],
)
def test_inspect_logs(run, folder, arms, words):
    found = run("import", INSPECT / folder)
    got = {arm["arm"]: (arm["accuracy"], arm["missing"], arm["tokens"]["output"]) for arm in found["arms"]}
    warnings = " ".join(found["reading"]["warnings"] + found["sweeps"][0]["warnings"])
    assert got == arms and (words in warnings if words else not warnings)
    assert "Passed over" not in warnings, "an eval set's own lists are no strangers"


def test_the_order_and_the_container_of_samples_do_not_matter(run):
    log = json_log()
    expected = run("import", saved(log))["arms"]
    header = {name: value for name, value in log.items() if name != "samples"}
    with zipfile.ZipFile("renamed.bin", "w", zipfile.ZIP_DEFLATED) as archive:  # As older releases wrote it.
        archive.writestr("header.json", json.dumps(header))
        for sample in random.Random(0).sample(log["samples"], 4)[::-1]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
    Path("log.gz").write_bytes(gzip.compress(json.dumps(log, sort_keys=True).encode()))
    both = run("import", "renamed.bin", "log.gz")
    assert (both["arms"], both["reading"]["repeated_rows"]) == (expected, 4)


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"input_tokens": 100, "input_tokens_cache_read": 60, "total_tokens": 130}, (60, 40, 30)),
        ({"input_tokens": 100, "input_tokens_cache_read": 60, "total_tokens": 190}, (60, 100, 30)),
        ({"input_tokens": 100, "reasoning_tokens": 500, "total_tokens": 630}, (0, 100, 530)),
        ({"output_tokens": 0}, (None, None, None)),
    ],
)
def test_inspects_total_tells_what_each_count_holds(run, usage, tokens):
    log = json_log()
    (sample,) = log["samples"] = log["samples"][:1]
    sample["events"], sample["output"]["usage"] = [], {"output_tokens": 30} | usage
    counted = run("import", saved(log))["arms"][0]["tokens"]
    assert (counted["hit"], counted["miss"], counted["output"]) == tokens


def test_other_settings_never_vote_together(run):
    hot = json_log()
    hot["plan"]["config"] = {"temperature": 1.5, "max_connections": 3}
    found = run("import", only(INSPECT / "json"), saved(hot))
    assert [sweep["name"] for sweep in found["sweeps"]] == ["usual", "temperature 1.5"]


def test_lm_eval_counts_a_reply_once_and_has_no_tokens(run):
    found = run("import", LM_EVAL / "models")
    assert {arm["model"]: (arm["accuracy"], arm["calls"]) for arm in found["arms"]} == {
        "acme/large": (0.75, 4),
        "small": (0.75, 4),
    }
    assert tallies(found) == {"exact_match, strict": (8, 2), "exact_match, flexible": (8, 2)}
    assert {*found["arms"][0]["tokens"].values(), found["arms"][0]["usd"]} == {None}
    assert (samples(run)[0]["prompt"], samples(run)[0]["reference"]) == ("What is 1 + 10?", "11")


def test_lm_evals_grade_of_a_vote_is_not_that_of_a_reply(run):
    found = run("import", only(LM_EVAL / "repeats", "samples_*"))
    assert [(arm["model"], arm["samples"]) for arm in found["arms"]] == [("small", n) for n in (1, 2, 4)]
    assert tallies(found) == {"exact_match, first": (4, 1), "exact_match, vote": (0, 0)}


def test_an_lm_eval_group_is_one_suite(run):
    (sweep,) = run("import", LM_EVAL / "group")["sweeps"]
    assert (sweep["suite"], sweep["items"]) == ("arithmetic", 8)


@pytest.mark.parametrize("folder", ["repeats", "plain"])
def test_lm_evals_prompt_stands_in_for_a_question_of_unknown_name(run, folder):
    rows = map(json.loads, only(LM_EVAL / folder, "samples_*").read_text().splitlines())
    found = run("import", [row | {"doc": {}, "target": "['(A)', 'B']"} for row in rows])
    assert (samples(run)[0]["prompt"], samples(run)[0]["reference"]) == (
        "Question: What is 1 + 10?\nAnswer:",
        "A",
    )
    assert "names its model" in found["reading"]["warnings"][0]


def test_what_a_folder_holds_besides_is_named(run, tmp_path):
    for name in ("plain", "likelihood"):
        shutil.copytree(LM_EVAL / name, tmp_path / "logs" / name)
    Path("logs/notes.json").write_text('{"a": 1}'), Path("logs/cut.json").write_text('{"a"')
    found = run("import", "logs")
    warnings = " ".join(found["reading"]["warnings"])
    assert len(found["sweeps"]) == 1 and "results_" not in warnings
    assert all(words in warnings for words in ("log-likelihoods", "notes.json", "cut.json"))


def matharena(problem, key, number, reply, **more):
    asked = {"problem_idx": problem, "problem": f"Problem {problem}?", "gold_answer": key}
    prices = {"input_cost_per_tokens": 1.0, "output_cost_per_tokens": 4.0}
    counts = {"input_tokens": 100, "output_tokens": 1000, "correct": reply == key}
    row = {"model_name": "Acme (high)", "idx_answer": number, "answer": rf"So \boxed{{{reply}}}."}
    return asked | row | prices | counts | more


def test_matharena_brings_its_prices_and_keys_of_every_kind(run):
    rows = [matharena("1", "11", 1, "7"), matharena("1", "11", 0, "11.0"), matharena("2", "2k+1", 0, "2k+1")]
    found = run("import", [*rows, matharena("2", "2k+1", 1, "", answer=None), rows[0]])
    assert [(arm["accuracy"], arm["usd"]) for arm in found["arms"]] == [(1, "0.0082"), (0.5, "0.0164")]
    assert (tallies(found), found["reading"]["repeated_rows"]) == ({"correct": (4, 1)}, 1)


def damaged(log, **fields):
    log["samples"][1] |= fields
    return saved(log)


def cut_archive():
    Path("log.eval").write_bytes(only(INSPECT / "choice").read_bytes()[:5000])
    return "log.eval"


def workbook():
    with zipfile.ZipFile("book.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    return "book.xlsx"


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: LM_EVAL / "likelihood", "holds log-likelihoods"),
        (lambda: only(LM_EVAL / "plain", "results_*"), "--log_samples"),
        (lambda: [matharena("1", "", 0, "", formal_statement="")], "holds proofs"),
        (lambda: saved(json_log() | {"samples": None}), "holds no samples"),
        (lambda: damaged(json_log(), target=""), "sample 2: target is empty"),
        (lambda: damaged(json_log(), output={"choices": [7]}, events=[]), "not in that format"),
        (cut_archive, "damaged or unfinished zip"),
        (workbook, "no log of Inspect AI"),
        (Path.cwd, "No log of Inspect AI"),
    ],
)
def test_a_log_that_makes_no_sweep_is_refused(run, tmp_path, make, words):
    with pytest.raises(UserError, match=words):
        run("import", make())
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(("module", "limit"), [(archives, "MAX_LINE"), (files, "MAX_BYTES")])
def test_an_archive_is_refused_by_its_unpacked_size(run, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5000)
    with pytest.raises(UserError, match="over the limit of 5,000 bytes"):
        run("import", INSPECT / "choice")


def test_damage_to_an_archive_never_brings_a_traceback_or_another_result(tmp_path):
    whole, draw, path = only(INSPECT / "choice").read_bytes(), random.Random(0), tmp_path / "log.eval"

    def members(data):
        path.write_bytes(data)
        with closing(archives.Archive(path, 10**7)) as archive:
            return [archive.object_in(name).fields for name in archive.sizes if "_epoch_" in name]

    expected, refused = members(whole), 0
    for at in draw.sample(range(len(whole)), 150):
        try:
            found = members(whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :])
        except UserError:
            refused += 1
        else:
            assert all(member in expected for member in found)
    assert refused > 30
