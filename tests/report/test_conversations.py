"""A report holds each turn of a conversation once, and shows every call whole."""

import random
from dataclasses import replace
from types import SimpleNamespace

from playwright.sync_api import expect

from models.exchange import Message, Reply
from producer.report import calls
from producer.report.page import write_report
from tests.report.samples import HOSTILE
from worker.proof.replies.sections import quote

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
    later = [name for number in range(2, TURNS + 1) for name in ("Follow-up", f"Reply {number}")]
    assert page.locator("dialog summary").all_text_contents() == ["Prompt", "Reply 1", *later]
    assert page.locator("dialog pre").all_text_contents() == [said(n) for n in range(2 * TURNS)]

    page = visit(f"{address}#call-{TURNS + 1}", ready="dialog[open]")
    expect(page.locator("dialog pre")).to_have_text([said(0), "So far.", said(2), said(2 * TURNS + 1)])


def parts(page):
    """Each labelled part of the panel's turns after the prompt, as the reader sees it."""
    return page.eval_on_selector_all(
        "dialog .turn ~ .turn [data-label]", "all => all.map(part => [part.dataset.label, part.innerText])"
    )


def test_a_request_leads_to_its_result_in_the_report_and_the_viewer(stored, visit, view):
    run = stored.run("proved")
    asking = next(each for each in run.transcript() if each.reply.text.count("<experiment>"))
    program = next(job.id for job, _ in run.jobs() if job.key == f"{asking.job.key}/experiment-1")
    served = view(stored.cli.settings).url.replace("/?", f"/runs/{run.id}?")
    for where in (stored.report("proved").as_uri(), served):
        page = visit(where, 390)
        page.evaluate(f"location.hash = 'call-{asking.job.id}'")
        page.get_by_role("link", name="Next turn").click()
        expect(page.locator("dialog summary").nth(2)).to_have_text("Result of your experiment")
        (asks, code), (answers, output), *_ = parts(page)
        assert (asks, answers) == ("experiment", "OUTPUT")
        assert "print(" in code and "```" not in code and output.strip() and "=====" not in output
        expect(page.get_by_role("link", name="Next turn")).to_have_count(0)
        assert page.evaluate("dialog.scrollWidth <= dialog.clientWidth")
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_be_hidden()

    page.evaluate(f"location.hash = 'call-{program}'")
    expect(page.locator("dialog pre", has_text=code)).to_have_count(1)
    expect(page.locator("dialog .turn", has_text="Result: stdout")).to_contain_text(output.strip())


def test_any_tools_turns_are_cut_by_their_markup_and_lose_no_character(stored, visit):
    page = visit(stored.report("hostile"))
    reply = "If a<b> then:\n<search-0a1b2c>\ngcd\n</search-0a1b2c>\n"
    reply += "<proof>\n```lean\n  omega\n```\n</proof>\n<read>x"
    result = (
        f"# Result from Lean\n\nsearch gcd:\n\n{quote('RESULT', quote('FILE', '<proof>a</proof>'))}\nGo on."
    )
    texts = [["user", "Prove it."], ["assistant", reply], ["user", result], ["Reply", "<answer>4</answer>"]]
    page.evaluate(
        "texts => { dialog.lastChild.replaceChildren(...turns(texts)); dialog.showModal(); }", texts
    )
    assert parts(page) == [
        ["search", "gcd"],
        ["proof", "  omega"],
        ["RESULT", quote("FILE", "<proof>a</proof>")],
        ["answer", "4"],
    ]
    headings = ["Prompt", "Reply 1search, proof", "Result from Lean", "Reply 2answer"]
    assert page.locator("dialog summary").all_text_contents() == headings
    page.get_by_label("Show the exact text").check()
    assert page.locator("dialog pre").all_inner_texts() == [text for _, text in texts]

    rng = random.Random(0)
    bits = [*HOSTILE, *reply.split("\n"), *result.split("\n"), *["\n"] * 30, " ", "\r\n", "<proof></proof>"]
    texts = [[role, "".join(rng.choices(bits, k=25))] for role in ["user", "assistant"] * 150]
    texts.append(["Reply", "<a>\n" * 50_000])
    shown = page.evaluate("texts => turns(texts).slice(1).map(turn => turn.lastChild.textContent)", texts)
    assert shown == [text for _, text in texts]
