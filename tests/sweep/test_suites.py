"""Options and data files: read as users write them, or refused by name before any spend."""

import hashlib
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from models.errors import UserError
from models.resources import CONFIGS
from producer.kinds.sweep.data_sets.download import cached_download
from tests.support.needs import ROOT, public_data
from tests.sweep.support import arithmetic, drafted
from worker.kinds.sweep.design import Batch


def sweeps(draft):
    return Batch.of(draft.spec).sweeps


def items(**flags):
    draft = drafted(**flags)
    (sweep,) = sweeps(draft)
    return draft.items[sweep.source.key][: sweep.items]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="problems.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("suite", "key"),
    [
        ("countdown5", "1b7a5978c141a434"),
        ("countdown6", "3ee7be578b69e971"),
        ("countdown7", "bc7f991e708c3942"),
    ],
)
def test_a_seed_keeps_its_puzzles_and_prompts(suite, key):
    assert list(drafted(suite=suite, n=2000).items) == [key]


def test_an_own_prompt_may_compute_with_a_puzzle(saved):
    (item,) = items(suite="countdown5", n=1, prompt=saved("{{ numbers }} {x} {{ target + 1 }}", "own.j2"))
    assert item["prompt"] == f"{tuple(item['numbers'])} {{x}} {int(item['reference']) + 1}"


def test_arms_as_users_type_them():
    (sweep,) = sweeps(drafted(suite="Countdown6", arms="off×4, LOWx2,offx4,effort-curve,"))
    assert [arm.name for arm in sweep.arms] == ["offx4", "lowx2", "offx1", "lowx1", "highx1", "maxx1"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"suite": "countdown8"}, "Unknown suite 'countdown8'"),
        ({"suite": ""}, "No suite"),
        ({"suite": "custom"}, "--data FILE"),
        ({"arms": "low"}, "Unknown arm 'low'"),
        ({"arms": "lowx0"}, "Unknown arm"),
        ({"arms": "mediumx2"}, "no effort 'medium'"),
        ({"model": "local", "arms": "e1"}, "no effort 'low'"),
        ({"ladder": "64"}, "llama.cpp or vLLM"),
        ({"model": "local", "ladder": "64,x"}, "ladder"),
        ({"levels": "4"}, "Only math500"),
        ({"answers": "exact"}, "Leave out --answers"),
        ({"tier": "huge"}, "Unknown tier"),
        ({"max_tokens": 10**7}, "Lower --max-tokens"),
        ({"repeats": 10**6}, "at most 1,000,000"),
        ({"temperature": float("nan")}, "temperature"),
        ({"suite": "custom", "data": ROOT / "examples/custom_suite.csv", "stop": "verify"}, "answer key"),
    ],
)
def test_bad_options_are_named(flags, words):
    with pytest.raises(UserError, match=words):
        drafted(**{"suite": "countdown6"} | flags)


@pytest.mark.parametrize("suite", ["countdown6", "custom"])
def test_the_seed_picks_the_items_and_more_items_keep_the_first(tmp_path, suite):
    flags = {"suite": suite} | ({"data": arithmetic(tmp_path, 50)} if suite == "custom" else {})
    assert items(n=5, **flags) == items(n=9, **flags)[:5] != items(n=5, seed=1, **flags)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", '\ufeffQuestion , ANSWER\r\n\r\n"Two, and 2?",4\r\n,\r\nHalf?, 0.5\r\n'),
        ("a.csv", "My questions;\n\nproblem;answer;\nTwo, and 2?;4;\nHalf?;0.5;\n"),
        ("a.tsv", "answer\tquestion\n4\tTwo, and 2?\n0.5\tHalf?"),
        ("a.jsonl", '{"Question": "Two, and 2?", "answer": 4}\r\n\r\n{"question": "Half?", "answer": 0.5}'),
    ],
)
def test_untidy_files_read_as_clean_ones(saved, name, text):
    clean = saved('question,answer\n"Two, and 2?",4\nHalf?,0.5\n', "clean.csv")
    assert items(data=saved(text, name)) == items(data=clean)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "question,result\nQ,1\n", "line 1: no column is named answer"),
        ("a.csv", 'question,answer\n"Q\nQ",1\nQ,\n', "line 4: 'answer' is missing"),
        ("a.csv", "question,answer\nQ, or R?,1\n", "line 2: 3 cells"),
        ("a.csv", 'question,answer\nQ,1\n"Q,2\n', "line 3: unexpected end"),
        ("a.csv", "question,answer,Answer\nQ,1,2\n", "same name"),
        ("a.csv", "question,answer\nQ,1\nQ,n/a\n", "line 3: the answer 'n/a' is not a number"),
        ("a.csv", "question;answer\nQ;2,5\n", "line 2: the answer '2,5'"),
        ("a.csv", "question;answer\nQ;1.250\n", "line 2: in a file with semicolons"),
        ("a.csv", "id,question,answer\nx,Q,1\nx,R,2\n", "line 3: the id 'x' is also on line 2"),
        ("a.csv", "question,A,B,answer\nQ,yes,no,1\n", "line 2: the answer '1' is neither"),
        ("a.csv", "question,answer\nQ,\\frac{1}{\n", "line 2: .* not readable LaTeX"),
        ("a.csv", "question,answer,reference\nQ,1,\nQ,,1998\n", "line 3: 'answer' is missing"),
        (
            "a.jsonl",
            '{"question": "Q", "choices": [{"image": "x"}, {"image": "y"}], "answer": "A"}',
            "of texts",
        ),
        ("a.csv", "question,answer\n", "no rows"),
        ("a.csv", "", "is empty"),
        ("a.jsonl", '{"question": "Q", "answer": 1}\n{"question": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"question": "Q", "answer": 1}\n\n{"question": "Q"}', "line 3: 'answer' is missing"),
        ("a.jsonl", '{"question": "\\ud83d", "answer": 1}', "line 1: not valid JSON"),
        ("a.jsonl", "[" * 100_000, "line 1: not valid JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_are_named_with_their_line(saved, name, text, words):
    with pytest.raises(UserError, match=words):
        drafted(data=saved(text, name))


@pytest.mark.parametrize(
    ("key", "answers"), [("4.2E+01", "numeric"), ("1/2", "numeric"), ("C", "choice"), ("Oslo", "exact")]
)
def test_the_kind_of_answer_is_inferred(saved, key, answers):
    (sweep,) = sweeps(drafted(data=saved(f"question,answer\nQ,{key}")))
    assert sweep.grader.answers == answers


def test_own_columns_and_prompt(saved):
    data = saved("Task,Key,Unit Name,Topic\n{{ 1 + 1 }},2,cm,sums\n")
    flags = {"data": data, "columns": "question=task,answer=Key"}
    (item,) = items(prompt=saved("{{ question }} in {{ unit_name }}", "p.j2"), **flags)
    assert item == {"id": "1", "prompt": "{{ 1 + 1 }} in cm", "reference": "2", "group": "sums"}
    for template, words in (
        ("{question}", "the same of every item"),
        ("{{ task }} {{ key }}", "answer key"),
        ("{{ task }} {{ hint }}", "line 2: .*'hint' is undefined"),
        ("{{ task", "line 1"),
    ):
        with pytest.raises(UserError, match=words):
            drafted(prompt=saved(template, "p.j2"), **flags)


def test_choices_are_listed_in_the_prompt(saved):
    lettered = saved("question,A,B,answer\nQ?,yes,no,B\n")
    listed = saved('{"question": "Q?", "choices": ["yes", "no"], "answer": "B"}', "a.jsonl")
    in_a_cell = saved('question,choices,answer\nQ?,"[""yes"", ""no""]",B\n', "cell.csv")
    assert items(data=lettered) == items(data=listed) == items(data=in_a_cell)
    assert items(data=listed)[0]["prompt"].startswith("Q?\nA. yes\nB. no\n")


def test_a_number_is_asked_for_when_a_number_is_graded(saved):
    (item,) = items(data=saved("question,a,b,answer\nWhat is 2 + 3?,2,3,5\n"), answers="numeric")
    assert "letter" not in item["prompt"]


def test_a_broken_grader_is_found_before_any_spend(tmp_path):
    for command, words in (("no-such-grader", "cannot start"), (f"{sys.executable} -c 1/0", "ZeroDivision")):
        with pytest.raises(UserError, match=words):
            drafted(data=arithmetic(tmp_path, 1), grader=command)


def test_public_suites_and_levels():
    path = public_data("math500/test.jsonl")
    assert len(items(suite="math500", data=path, levels="4,5")) == 262
    draft = drafted(suite="gsm8k", data=public_data("gsm8k/test.jsonl"))
    (sweep,) = sweeps(draft)
    assert sweep.items == 1319
    assert sweep.source.data_sha256 in (CONFIGS / "sweep.toml").read_text()


def test_a_batch_file(saved, tmp_path):
    assert [(sweep.suite, sweep.seed) for sweep in sweeps(drafted(CONFIGS / "batch.toml"))] == [
        ("countdown5", 0),
        ("countdown5", 1),
        ("countdown6", 0),
        ("countdown6", 1),
        ("countdown7", 0),
    ]
    arithmetic(tmp_path, 5)
    batch = saved('model = ["simulator", "local"]\ndata = "problems.csv"\nmax-tokens = 99\nn = 4', "b.toml")
    found = sweeps(drafted(batch, n=2, arms="offx1"))
    assert [(sweep.model, sweep.items, sweep.guard.cap) for sweep in found] == [
        ("simulator", 2, 99),
        ("local", 2, 99),
    ]
    with pytest.raises(UserError, match="toml: armz: no such setting"):
        drafted(saved('suite = "countdown5"\narmz = "offx1"', "b.toml"))


def test_a_download_is_checked_and_made_once(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    published, checksum = saved("the data", "test.jsonl"), hashlib.sha256(b"the data").hexdigest()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/test.jsonl"
        with pytest.raises(UserError, match="checksum"):
            cached_download("suite.jsonl", url, "0" * 64)
        copy = cached_download("suite.jsonl", url, checksum)
        published.unlink()
        assert cached_download("suite.jsonl", url, checksum).read_text() == "the data"
        copy.write_text("damaged")
        with pytest.raises(UserError, match=r"HTTP 404.*--data FILE"):
            cached_download("suite.jsonl", url, checksum)
        saved("the data", "test.jsonl")
        monkeypatch.setattr("producer.kinds.sweep.data_sets.download.MAX_BYTES", 7)
        with pytest.raises(UserError, match=r"over the limit of 7 bytes.*--data FILE"):
            cached_download("suite.jsonl", url, checksum)
        server.shutdown()
