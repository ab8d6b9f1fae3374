"""What an earlier release stored opens whole.

Each file in stored/ has the rows that the release of that schema wrote for some simulated runs, and what its
`status --json` said of them. 0001: a search and an audit that are done, and a calibration and a sweep of 503
items that are paused at their caps. 0002: a search and a sweep that are paused, and how that release itself
finished them. 0005: one of each kind that needs no Lean, and how that release finished the paused ones: a
list, a sweep, a search, a paper whose replies are stored but unread, and a sweep whose batch is waiting.
0002-unverified: verdicts that rest on a result which nobody confirmed, and some that do not. The two of
`fill`: one run that left a lemma open, and one that is paused at its cap.
"""

import gzip
import json
import math
import re
import threading
from pathlib import Path

import pytest
import requests
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData

from models.store import schema
from models.store.database import Database
from models.store.stored_run import StoredRun
from producer.kinds.search.stored import state_of
from producer.simulator.script import ScriptedReply
from tests.support.batches import Batches
from tests.support.needs import ROOT
from tests.support.wire import wire  # noqa: F401 - a fixture
from tests.verify.needs import lean
from tests.verify.scripts import FATAL, PASS
from worker.kinds.search.records import ONLY_REPEATS

STORED = Path(__file__).parent / "stored"
DOCUMENT = "SELECT body FROM run_documents WHERE run_id = :run AND name = :name"
# By a field that marks its object, what a sweep now works out otherwise: the pick, the intervals of gaps,
# and costs that are replayed in random orders.
REVISED = {
    "pick": ("pick", "rule", "chance"),
    "p_value": ("interval",),
    "gain_interval": ("gain_interval", "cost", "cost_interval", "tokens"),
}


def restore(name, cli, database_url, opened_at=None):
    """Fills the database as that release left it, or as a later one did that has `opened_at` its schema."""
    stored = json.loads(gzip.decompress((STORED / f"{name}.json.gz").read_bytes()))
    cli.env["PROOFMILL_DATABASE_URL"] = database_url
    (cli.folder / "results").mkdir()
    database, config, metadata = Database(cli.settings), Config(), MetaData()
    config.set_main_option("script_location", str(schema.MIGRATIONS))
    with database.write() as tx:
        config.attributes["connection"] = tx.connection
        command.upgrade(config, stored["schema"])
        metadata.reflect(tx.connection)
        for name, rows in stored["tables"].items():
            if rows:
                tx.connection.execute(metadata.tables[name].insert(), rows)
        for name in () if database.file else ("lanes", "jobs"):
            tx.run(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")
        command.upgrade(config, opened_at or stored["schema"])
    database.engine.dispose()
    return stored | {status["kind"]: status for status in stored["statuses"]}


def part_of(now, before):
    """`now` without the fields that have been added since, and without the error of floating point."""
    if isinstance(now, float) and isinstance(before, float) and math.isclose(now, before, rel_tol=1e-12):
        return before
    if isinstance(now, dict) and isinstance(before, dict):
        reworded = {name: before[name] for name in ("recommendation", "notes") if now.get(name)}
        revised = {name: before[name] for mark in REVISED.keys() & before for name in REVISED[mark]}
        # An import that has no price said that it cost nothing.
        unpriced = {
            name: "0" for name in ("usd", "usd_per_point") if before.get(name) == "0" and not now[name]
        }
        return {name: part_of(now[name], before[name]) for name in before} | reworded | revised | unpriced
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(part_of, now, before))
    return now


def check_statuses(cli, earlier):
    for before in earlier["statuses"]:
        now = cli("status", before["run"], "--json").json
        if sentences := before.get("evidence_statement"):  # It may say more than it did.
            said = now["evidence_statement"]
            said = (
                said
                if earlier["schema"] >= "0005"
                else [re.sub(r"\d+ drafts? and ", "", one) for one in said]
            )
            now["evidence_statement"] = [each for each in said if each in sentences]
        assert part_of(now, before) == before


def test_a_paused_search_and_sweep_of_0002_finish_and_buy_nothing_twice(cli, database_url):
    earlier = restore("0002", cli, database_url)
    check_statuses(cli, earlier)
    for kind, finished in earlier["finished"].items():
        assert earlier[kind]["state"] == "paused"
        resumed = cli("resume", earlier[kind]["run"], "--budget", 10, "--json").json
        assert part_of(resumed, finished) == finished


def test_every_run_of_0001_reads_as_before_and_the_paused_ones_finish(cli):
    earlier = restore("0001", cli, cli.settings.database)
    check_statuses(cli, earlier)

    sweep = cli("resume", earlier["sweep"]["run"], "--budget", 10, "--concurrency", 64, "--json").json
    assert (sweep["state"], sweep["calls"], sweep["sweeps"][0]["items_finished"]) == ("done", 503, 503)
    assert sweep["arms"][0]["accuracy"] > 0.2, "the simulator found the answer keys"
    calibration = cli("resume", earlier["calibrate"]["run"], "--budget", 10, "--json").json
    assert (calibration["state"], calibration["audited"]) == ("done", 3)


@pytest.mark.parametrize("name", ["0002", "0005"])
def test_a_finished_search_takes_more_rounds_with_the_shipped_prompts(cli, name):
    run = restore(name, cli, cli.settings.database)["search"]["run"]
    database = Database(cli.settings)
    with database.write() as tx:  # It becomes a search that ended unresolved after its first round.
        spec = json.loads(tx.value(DOCUMENT, run=run, name="spec"))
        stored = json.dumps(spec | {"params": spec["params"] | {"rounds": 1}})
        tx.run(
            "UPDATE run_documents SET body = :body WHERE run_id = :run AND name = 'spec'",
            body=stored,
            run=run,
        )
    database.engine.dispose()
    first = cli("resume", run, "--budget", 10, "--json")
    assert (first.json["outcome"], "no longer fit" in first.err) == ("unresolved", True)
    [(kept,)] = cli.sql(DOCUMENT, run=run, name="earlier-prompts")
    assert json.loads(kept) == spec["prompts"]
    more = cli("resume", run, "--rounds", 3, "--json")
    assert (more.json["outcome"], "no longer fit" in more.err) == ("proved", False)
    assert not cli.sql("SELECT job_id FROM calls WHERE state = 'settled' GROUP BY job_id HAVING count(*) > 1")


def test_a_counterexample_that_0002_rejected_at_a_limit_stands_after_the_upgrade(cli):
    run = restore("0002", cli, cli.settings.database)["search"]["run"]
    lane, database = "WHERE run_id = :run AND key = 'route/1/B'", Database(cli.settings)
    with database.write() as tx:
        result = json.loads(tx.value(f"SELECT result FROM lanes {lane}", run=run))
        [certificate] = result["examination"]["hunt"]["certificates"]
        certificate |= {"finding": "rejected", "execution": certificate["execution"] | {"limit": "time"}}
        tx.run(f"UPDATE lanes SET result = :result {lane}", result=json.dumps(result), run=run)
    schema.migrate(database)
    examined = state_of(StoredRun.load(database, run)).examinations
    database.engine.dispose()
    assert [each.finding for one in examined for each in one.standing] == ["not-checked"]


def test_doctor_sees_no_fault_and_the_upgrade_pauses_an_older_stacks_run(cli, database_url):
    earlier = restore("0001", cli, database_url)
    database = Database(cli.settings)
    with database.write() as tx:
        tx.run("UPDATE runs SET state = 'running', detached = TRUE WHERE kind = 'sweep'")
    database.engine.dispose()
    assert cli("doctor").code == 0
    status = cli("status", earlier["sweep"]["run"], "--json").json
    assert (status["state"], status["reason"]) == ("paused", "proofmill was upgraded while it ran.")


def test_every_run_of_0005_reads_as_before(cli, database_url):
    earlier = restore("0005", cli, database_url)
    check_statuses(cli, earlier)


def test_a_paper_of_0005_hands_its_objections_on(cli, serve):
    run = restore("0005", cli, cli.settings.database)["names"]["paper"]
    server = serve(lambda asked: ScriptedReply(FATAL if "task: check an objection" in asked.prompt else PASS))
    cli.env["PROOFMILL_SIMULATOR_URL"] = server.url
    again = cli("audit", ROOT / "examples/paper.tex", "--model", "simulator", "--from", run, "--json")
    faulty = [each["label"] for each in again.json["results"] if each["outcome"] == "rejected"]
    assert faulty == ["lem:coprime"] and not any(each["reused"] for each in again.json["results"])


def test_a_list_of_0005_gets_its_members_and_takes_over_their_texts(cli, database_url):
    run = restore("0005", cli, database_url, opened_at="0011")["list"]["run"]
    members = [f"{run}.1", f"{run}.2"]
    database, payloads = Database(cli.settings), {}
    with database.write() as tx:  # Each gets a prompt in two pieces, as that release stored a long one.
        for member in members:
            job = tx.value("SELECT min(job_id) FROM calls WHERE run_id = :run", run=member)
            payload = tx.value("SELECT payload FROM jobs WHERE id = :job", job=job)
            payloads[job] = json.loads(payload)
            pieces = dict(zip(("shared", member), payload.split("\\n", 1), strict=True))
            rows = [{"run": member, "hash": name, "body": body} for name, body in pieces.items()]
            tx.each("INSERT INTO texts (run_id, hash, body) VALUES (:run, :hash, :body)", rows)
            tx.run("UPDATE jobs SET payload = :all WHERE id = :job", all=json.dumps([*pieces]), job=job)
    schema.migrate(database)
    stored = StoredRun.load(database, run).members()
    assert [member.id for member in stored] == members
    for member, (job, payload) in zip(stored, payloads.items(), strict=True):
        assert [member.payload(row) for _, row in member.jobs(job)] == [payload]
    database.engine.dispose()
    assert cli.sql("SELECT run_id FROM texts") == [(run,)] * 3
    assert sorted(cli.sql("SELECT run, parent FROM run_costs WHERE parent <> ''")) == [
        (m, run) for m in members
    ]


@pytest.fixture
def batches():
    server = Batches("anthropic")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_paused_runs_of_0005_finish_and_buy_nothing_twice(cli, batches, wire):  # noqa: F811
    earlier = restore("0005", cli, cli.settings.database)
    requests.post(f"{batches.url}/v1/messages/batches", json=earlier["batch"], timeout=60).raise_for_status()
    responses = wire("openai-responses", lambda asked: ScriptedReply(FATAL))
    cli.env |= {"BATCHED_URL": batches.url, "BACKGROUND_URL": responses.url}
    cli.env |= {"ANTHROPIC_API_KEY": "key", "OPENAI_API_KEY": "key"}
    for finished in earlier["finished"].values():
        resumed = cli("resume", finished["run"], "--budget", 20, "--json").json
        # That release also bought a hunt and an audit for work that only repeated the bank.
        repeats = "SELECT id FROM lanes WHERE run_id LIKE :run AND result LIKE :fault"
        resumed["calls"] += 2 * len(cli.sql(repeats, run=f"{finished['run']}%", fault=f"%{ONLY_REPEATS}%"))
        assert part_of(resumed, finished) == finished
    assert batches.sizes() == [3]
    assert ["task: check an objection" in prompt for prompt in responses.tries] == [True]


@pytest.mark.parametrize(
    ("database_url", "opened_at"), [("sqlite", None), ("postgresql", "0005")], indirect=["database_url"]
)
def test_a_verdict_on_an_unverified_result_becomes_conditional(cli, database_url, opened_at):
    runs = restore("0002-unverified", cli, database_url, opened_at)["names"]
    outcomes = dict.fromkeys(("unverified", "doubted", "disproof"), "unresolved")
    outcomes |= {"doubted audit": "inconclusive", "standard": "proved", "audit": "passed", "paused": None}
    expected = {runs[name]: outcome for name, outcome in outcomes.items()}
    assert {each["run"]: each["outcome"] for each in cli("runs", "--json").json["runs"]} == expected
    assert dict(cli.sql("SELECT run, outcome FROM run_costs")) == expected
    for name in ("unverified", "disproof", "doubted audit"):
        watched = cli("watch", runs[name], "--json")
        assert (watched.code, watched.json["outcome"]) == (3, outcomes[name])
        assert [each["name"] for each in watched.json["conditional"]] == ["Zed's theorem"]
        page = (cli.folder / "results" / runs[name] / "report.html").read_text()
        assert 'class="card warn"' in page and 'class="card good"' not in page


def test_a_search_of_0002_is_proved_only_once_its_result_has_a_source(cli, serve):
    runs = restore("0002-unverified", cli, cli.settings.database)["names"]
    server = serve(lambda asked: ScriptedReply(PASS))
    cli.env["DEEPSEEK_API_KEY"] = "key"
    resumed = cli("resume", runs["paused"], "--json").json
    assert (resumed["outcome"], len(resumed["conditional"]), len(server.requests)) == ("unresolved", 1, 1)
    (cli.folder / "zed.md").write_text("Every thin set of widgets is small.")
    sourced = cli("resume", runs["unverified"], "--reference", "zed.md", "--json").json
    assert (sourced["outcome"], len(server.requests)) == ("proved", 2)


@pytest.mark.parametrize("name", ["0005-fill", "0015-fill"])
def test_a_stored_fill_keeps_its_proofs_verdicts_and_calls(cli, database_url, name):
    for before in restore(name, cli, database_url)["statuses"]:
        now = cli("status", before["run"], "--json").json
        for field in ("state", "outcome", "calls", "usd", "theorems"):
            assert part_of(now[field], before[field]) == before[field]
        assert [each["proof"] for each in now["holes"]] == [each["proof"] for each in before["holes"]]


def test_a_stored_fill_goes_on_as_a_conversation_that_is_shown_its_earlier_replies(cli):
    lean()
    done = restore("0015-fill", cli, cli.settings.database)["statuses"][0]
    now = cli("resume", done["run"], "--attempts", 1, "--json").json
    assert [each["status"] for each in now["holes"]] == ["filled", "open", "conditional"]
    assert now["calls"] == done["calls"] + 2
    [(job,)] = cli.sql("SELECT max(job_id) FROM calls")
    assert "EARLIER REPLY" in cli("show", job).out
