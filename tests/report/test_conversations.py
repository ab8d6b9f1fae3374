"""A report holds each turn of a conversation once, and shows every call whole."""

import random
from dataclasses import replace
from types import SimpleNamespace

from playwright.sync_api import expect

from models.exchange import Message, Reply
from producer.report import calls
from producer.report.page import write_report

TURNS, SIZE = 200, 1000


def said(number):
    return random.Random(number).randbytes(SIZE // 2).hex()


def conversation(exchange):
    """Jobs 1 to 200 are its turns. Job 201 starts again from the first message and a summary."""
    messages = [Message(role="assistant" if n % 2 else "user", content=said(n)) for n in range(2 * TURNS - 1)]
    requests = [messages[: 2 * turn - 1] for turn in range(1, TURNS + 1)]
    requests.append([messages[0], Message(role="assistant", content="So far."), messages[2]])
    for job, sent in enumerate(requests, 1):
        yield replace(
            exchange,
            call=SimpleNamespace(**exchange.call._asdict() | {"job_id": job}),
            request=exchange.request.model_copy(update={"messages": tuple(sent)}),
            reply=Reply(text=said(2 * job - 1)),
        )


def test_a_long_conversation_is_held_once_and_shown_whole(stored, visit, tmp_path, monkeypatch):
    run = stored.run("unresolved")
    monkeypatch.setattr(calls, "TEXTS_PER_PACK", 100_000)  # So that a call's turns lie in several packs.
    packs = list(calls.packed_calls(conversation(next(iter(run.transcript())))))
    assert sum(map(len, packs)) < 3 * SIZE * TURNS
    monkeypatch.setattr("producer.report.page.packs_of", lambda run: packs)
    address = write_report(run, tmp_path).as_uri()

    page = visit(f"{address}#call-{TURNS}", ready="dialog[open]")
    roles = ["user", "assistant"] * TURNS
    later = [f"Turn {number} ({role})" for number, role in enumerate(roles[1:-1], 2)]
    assert page.locator("dialog summary").all_text_contents() == ["Prompt (user)", *later, "Reply"]
    assert page.locator("dialog pre").all_text_contents() == [said(n) for n in range(2 * TURNS)]

    page = visit(f"{address}#call-{TURNS + 1}", ready="dialog[open]")
    expect(page.locator("dialog pre")).to_have_text([said(0), "So far.", said(2), said(2 * TURNS + 1)])
