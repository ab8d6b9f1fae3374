"""Finished runs of each kind, made by the real command in one database."""

import json
from pathlib import Path

from models.store.database import Database
from models.store.stored_run import StoredRun
from producer.simulator.script import ScriptedReply
from producer.stack.home import Home
from tests.report.samples import HOSTILE
from tests.support.cli import Cli
from tests.support.needs import ROOT, wait_for
from tests.support.served import Served

STARTER = ROOT / "examples/starter_problem.md"
HOSTILE_TEXT = "\n\n".join(HOSTILE)
HOSTILE_REPLY = (
    f"<reading>{HOSTILE_TEXT}</reading><gap>lines: 3\nobjection: {HOSTILE[0]}</gap><verdict>FAIL</verdict>"
)
HOSTILE_NAME = "<img src=x>.md"
COMMANDS = {
    "sweep": ("sweep", "--suite", "countdown5", "--n", 40, "--model", "simulator"),
    "proved": ("submit", STARTER, "--model", "simulator", "--no-direct"),
    "unresolved": ("submit", STARTER, "--model", "simulator", "--rounds", 1),
    "hostile": ("audit", HOSTILE_NAME, HOSTILE_NAME, "--model", "mine"),
    "calibration": ("calibrate", "graded.jsonl", "--model", "mine"),  # It has no flawed proof.
}


def _auditor(asked):
    if "A sound proof" in asked.prompt:
        return ScriptedReply("<reading>Fine.</reading><verdict>PASS</verdict>")
    return ScriptedReply(HOSTILE_REPLY, reasoning=HOSTILE_TEXT)


def _make(cli):
    """All at once, so that they share one embedded stack."""
    server = Served(_auditor).start()
    cli.configure(server.entry())
    (cli.folder / HOSTILE_NAME).write_text(HOSTILE_TEXT)
    proofs = {"liked": "A sound proof.", "disliked": "One.\nTwo.\nThree."}
    rows = [{"id": name, "problem": "1 < 2", "proof": proof, "rating": 7} for name, proof in proofs.items()]
    (cli.folder / "graded.jsonl").write_text("\n".join(map(json.dumps, rows)))
    try:
        started = {}
        for name, words in COMMANDS.items():
            started[name] = cli.start(*words, "--json")
            wait_for(Home.of(cli.settings).control.exists)
        return {name: command.wait().json for name, command in started.items()}
    finally:
        cli.close()
        server.shutdown()
        server.server_close()


class Stored:
    def __init__(self, folder):
        self.cli, index = Cli(folder), folder / "index.json"
        if not index.exists():
            index.write_text(json.dumps(_make(self.cli)))
        self.json = json.loads(index.read_text())  # What each command printed.

    def report(self, name):
        return Path(self.json[name]["folder"]) / "report.html"

    def run(self, name):
        return StoredRun.load(Database(self.cli.settings), self.json[name]["run"])
