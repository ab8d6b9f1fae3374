"""A solve as a run: over HTTP, with its ledger, cap, resume and files."""

import csv
from decimal import Decimal
from pathlib import Path

import pytest

from models.errors import UserError
from producer.simulator.script import ScriptedReply
from tests.support.served import billed

LONG = "a long answer " * 10 + "ends here"
SAID = {
    "formula": "=cmd|' /C calc'!A0",
    "markup": "see <img src=x onerror=alert(1)> here",
    "long": LONG,
    "slow": "late",
}


def script(asked):
    topic = asked.prompt.split()[0]
    return ScriptedReply("Let me see. " * (400 if topic == "slow" else 1) + f"\n#### {SAID[topic]}")


def test_a_solve_pauses_at_its_cap_asks_again_only_what_was_cut_and_books_every_dollar(cli, serve, run):
    rows = "".join(f"{topic} question,KEY-{topic}\n" for topic in ("slow", "formula", "markup", "long"))
    (cli.folder / "q.csv").write_text("question,answer\n" + rows)
    server = serve(script)
    flags = "--model", "mine", "--arms", "offx2", "--answers", "exact", "--max-tokens", 200, "--n", 3
    paused = cli("solve", "q.csv", *flags, "--budget", "0.0012", "--concurrency", 1, "--json")
    assert paused.code == 4
    assert [each["status"] for each in paused.json["answers"]] == ["cut", "pending", "pending"]
    done = cli("resume", "--budget", 1, "--n", 4, "--max-tokens", 4000, "--json").json
    assert billed(done) == server.bill() and done["calls"] == 4 * 2 + 2
    assert "KEY-" not in repr(server.requests)
    answers = done["answers"]
    assert [each["answer"] for each in answers] == [
        SAID[name] for name in ("slow", "formula", "markup", "long")
    ]
    assert sum(Decimal(each["usd"]) for each in answers) == Decimal(done["usd"]) > 0
    with Path(done["folder"], "answers.csv").open() as file:
        table = list(csv.DictReader(file))
    assert [row["usd"] for row in table] == [each["usd"] for each in answers]
    assert table[1]["answer"].startswith("'=") and table[1]["tally"].startswith("'=")
    html = Path(done["folder"], "report.html").read_text()
    assert "<img src=x" not in html and "&lt;img src=x" in html and "4 of 4 questions answered" in html
    assert "4 of 4 questions answered" in run("status", done["run"], as_json=False)
    for words in (
        ["rescore"],
        ["export"],
        ["compare", run("import", [{"id": 1, "gold": 1, "reply": "1"}])["run"]],
    ):
        with pytest.raises(UserError, match="is a solve, which has no key"):
            run(*words, done["run"], as_json=False)
