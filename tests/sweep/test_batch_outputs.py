"""Imports of a batch's output, with `--data`."""

import json
from pathlib import Path

import pytest

from models.errors import UserError

DATA = "custom_id,question,answer\nq1,One?,1\nq2,Two?,2\nq3,Three?,3\n"


def openai(request, body, status=200):
    return {"custom_id": request, "response": {"status_code": status, "body": body}, "error": None}


def chat(request, *texts, cut=False, model="m", reply_id="a"):
    end = "length" if cut else "stop"
    choices = [{"message": {"content": text}, "finish_reason": end} for text in texts]
    usage = {"prompt_tokens": 30, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 10}}
    return openai(request, {"id": reply_id, "model": model, "choices": choices, "usage": usage})


def response(request, text, cut=False):
    output = [
        {"type": "reasoning", "summary": [{"text": "#### 9"}]},
        {"type": "message", "content": [{"type": "output_text", "text": text}]},
    ]
    usage = {"input_tokens": 30, "output_tokens": 50, "input_tokens_details": {"cached_tokens": 10}}
    end = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    body = {"model": "m", "status": "completed", "output": output, "usage": usage}
    return openai(request, body | {"reasoning": {"effort": "low"}} | (end if cut else {}))


def claude(request, text, cut=False):
    content = [{"type": "thinking", "thinking": "#### 9"}, {"type": "text", "text": text}]
    usage = {"input_tokens": 20, "cache_read_input_tokens": 10, "output_tokens": 50}
    message = {"model": "m", "content": content, "usage": usage}
    message["stop_reason"] = "max_tokens" if cut else "end_turn"
    return {"custom_id": request, "result": {"type": "succeeded", "message": message}}


EXPIRED = {"custom_id": "q3", "response": None, "error": {"code": "batch_expired", "message": "Too late."}}
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}


@pytest.fixture
def imported(run):
    def command(*files, data=DATA, flags=()):
        Path("questions.csv").write_text(data)
        for number, rows in enumerate(files):
            Path(f"{number}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return run("import", *(f"{n}.jsonl" for n in range(len(files))), "--data", "questions.csv", *flags)

    return command


@pytest.mark.parametrize(
    ("row", "failed", "words"),
    [
        (chat, EXPIRED, "its batch expired"),
        (response, openai("q3", {"error": {"message": "No such thing"}}, 400), "No such thing"),
        (claude, {"custom_id": "q3", "result": {"type": "errored", "error": OVERLOADED}}, "Busy"),
        (claude, {"custom_id": "q3", "result": {"type": "expired"}}, "its batch expired"),
    ],
)
def test_every_row_is_accounted_for(imported, row, failed, words):
    found = imported([row("q2", "#### 2", cut=True), row("q1", "#### 1")], [failed], [])
    (arm,), (sweep,) = found["arms"], found["sweeps"]
    assert (arm["model"], arm["level"]) == ("m", "low" if row is response else "default")
    assert (arm["accuracy"], arm["missing"], arm["truncation_rate"]) == (0.5, 1, 0.5)
    assert [arm["tokens"][kind] for kind in ("hit", "miss", "output")] == [20, 40, 100]
    assert words in sweep["warnings"][0] and found["reading"]["grades"] is None


def test_numbered_requests_are_samples_in_their_order(imported):
    found = imported([chat("q1-s10", "#### 0"), chat("q1-s9", "#### 1"), chat("q2", "#### 2", "#### 0")])
    assert [(arm["samples"], arm["accuracy"]) for arm in found["arms"]] == [(1, 1), (2, 0)]
    assert found["arms"][1]["tokens"]["output"] == 100, "two choices have no counts of their own"
    assert "left out: 1 ('q3')" in found["reading"]["warnings"][0]


def test_a_second_batch_adds_samples_and_replaces_failures_but_a_copy_does_not(imported):
    first = [chat("q1", "#### 1"), EXPIRED]
    second = [chat("q1", "#### 1", reply_id="b"), chat("q3", "#### 3")]
    found = imported(first, second, second, flags=("--arms", "x1,x2"))
    assert [(arm["calls"], arm["missing"]) for arm in found["arms"]] == [(2, 0), (3, 1)]
    assert found["reading"]["repeated_rows"] == 2


def test_a_failure_among_two_models_is_named(imported):
    found = imported([chat("q1", "#### 1"), chat("q1-2", "#### 1", model="n"), EXPIRED])
    assert "in no sweep: 1 ('q3')" in found["reading"]["warnings"][0]


def test_rows_that_were_given_a_reply_and_a_key_stay_plain_rows(run):
    found = run("import", [claude("q1", "") | {"id": 1, "answer": 1, "reply": "#### 1"}])
    assert (found["reading"]["tools"], found["arms"][0]["accuracy"]) == ([], 1)


def test_the_data_set_is_read_as_for_a_sweep(imported):
    data = "uid,question,choices,answer\nq1,Which?,red|green,green\n"
    found = imported([chat("q1", "Answer: B")], data=data, flags=("--columns", "id=uid"))
    assert found["arms"][0]["accuracy"] == 1


@pytest.mark.parametrize(
    ("rows", "data", "words"),
    [
        ([chat("q1", "1"), chat("request-2", "2")], DATA, "1 match no id.*'request-2'. Its ids are 'q1'"),
        ([chat("1", "1")], "question,answer\nOne?,1\n", "has no ids to match"),
        ([chat("1", "1")], "problem_id,question,answer\n2,A?,1\n2,B?,1\n", "repeats ids"),
        ([chat("q2", "2")], DATA.replace("q1", ""), "line 2: 'custom_id' is missing"),
        ([chat("q1", "1"), chat("q2", "2")], DATA.replace("?,1", "?,n/a"), "'n/a' is no numeric answer"),
        ([EXPIRED], DATA, "no request of the batch has a reply"),
        ([openai("q1", {"model": "m"})], DATA, "line 1: A result is not in the"),
        ([{"doc_id": 0, "target": "1", "resps": [["1"]], "filtered_resps": []}], DATA, "Leave it out"),
    ],
)
def test_a_mismatch_is_named(imported, tmp_path, rows, data, words):
    with pytest.raises(UserError, match=words):
        imported(rows, data=data)
    assert not (tmp_path / "results").exists()
