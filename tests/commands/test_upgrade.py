"""What an earlier release stored opens whole.

Each file in stored/ has the rows that the release of that schema wrote for four simulated runs, and what its
`status --json` said of them: a search and an audit that are done, and a calibration and a sweep of 503 items
that are paused at their caps.
"""

import gzip
import json
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData

from models.store import schema
from models.store.database import Database

STORED = sorted((Path(__file__).parent / "stored").glob("*.json.gz"))


@pytest.fixture(params=STORED, ids=lambda path: path.name)
def earlier(request, cli, database_url):
    """Fills the database as that release left it, and returns each run's status by kind."""
    stored = json.loads(gzip.decompress(request.param.read_bytes()))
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
    database.engine.dispose()
    return {status["kind"]: status for status in stored["statuses"]}


def test_every_run_reads_as_before_and_the_paused_ones_finish(cli, earlier):
    for before in earlier.values():
        now = cli("status", before["run"], "--json").json
        assert {name: now[name] for name in before} == before

    sweep = cli("resume", earlier["sweep"]["run"], "--budget", 10, "--concurrency", 64, "--json").json
    assert (sweep["state"], sweep["calls"], sweep["sweeps"][0]["items_finished"]) == ("done", 503, 503)
    assert sweep["arms"][0]["accuracy"] > 0.2, "the simulator found the answer keys"
    calibration = cli("resume", earlier["calibrate"]["run"], "--budget", 10, "--json").json
    assert (calibration["state"], calibration["audited"]) == ("done", 3)


def test_doctor_sees_no_fault_and_the_upgrade_pauses_an_older_stacks_run(cli, earlier):
    database = Database(cli.settings)
    with database.write() as tx:
        tx.run("UPDATE runs SET state = 'running', detached = TRUE WHERE kind = 'sweep'")
    database.engine.dispose()
    assert cli("doctor").code == 0
    status = cli("status", earlier["sweep"]["run"], "--json").json
    assert (status["state"], status["reason"]) == ("paused", "proofmill was upgraded while it ran.")
