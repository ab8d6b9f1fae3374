"""What we make is its owner's alone, and a results folder that may only be read can be read."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
import requests

from models.errors import UserError
from models.store.read_only import ProtectedFile
from models.store.schema import open_database
from producer.stack.home import Home
from tests.commands.test_upgrade import restore
from tests.support.cli import PRODUCER, Cli, Running
from tests.support.needs import program, wait_for

SWEEP = ("sweep", "--suite", "countdown5", "--n", 1, "--arms", "offx1", "--model", "simulator", "--json")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode) & 0o777


@pytest.fixture
def umask():
    before = os.umask(0o002)
    yield
    os.umask(before)


@pytest.mark.parametrize(("given", "folders", "files"), [(0o755, 0o700, 0o600), (0o2775, 0o775, 0o664)])
def test_what_we_make_is_private_unless_its_folder_is_setgid(cli, umask, given, folders, files):
    (results := cli.folder / "results").mkdir()
    results.chmod(given)
    runs = [cli(*SWEEP).json["run"] for _ in "ab"]
    assert cli("compare", *runs).code == 0
    database = open_database(cli.settings)  # While it is open, it has a -wal and a -shm file.
    made = list(results.iterdir())
    assert sorted(map(mode, made)) == [files] * 3 + [folders] * 4
    assert mode(Home.of(cli.settings).log) == files and mode(results) == given & 0o777
    database.engine.dispose()


def test_a_database_that_the_user_made_keeps_its_mode(cli, umask):
    (file := cli.folder / "mine.db").touch(0o644)
    assert cli("migrate", env={"PROOFMILL_DATABASE_URL": f"sqlite:///{file}"}).code == 0
    assert mode(file) == 0o644


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    maker = Cli(tmp_path_factory.mktemp("finished"))
    maker(*SWEEP)
    wait_for(maker.stack_is_gone)
    return maker.folder / "results"


def start(cli, *arguments):
    """Starts a command that file modes bind, even if the tests run as root."""
    bound = [] if os.geteuid() else [program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]
    return Running([*bound, PRODUCER, *map(str, arguments)], cwd=cli.folder, env=cli.env)


def protect(folder):
    for path in (folder, *folder.iterdir()):
        path.chmod(0o555 if path.is_dir() else 0o444)


def copy_at_work(finished, cli, *suffixes):
    """Copies the database and these side files, at a time when the run's title is only in the log."""
    work = shutil.copy(finished / "proofmill.db", cli.folder / "work.db")
    (results := cli.folder / "results").mkdir()
    with closing(sqlite3.connect(work, isolation_level=None)) as writer:
        writer.execute("UPDATE runs SET title = 'in the log'")
        for suffix in ("", *suffixes):
            shutil.copy(f"{work}{suffix}", results / f"proofmill.db{suffix}")
    return results


@pytest.mark.parametrize("suffixes", [(), ("-wal",), ("-wal", "-shm")], ids=str)
def test_status_works_in_a_read_only_folder(cli, finished, suffixes):
    protect(copy_at_work(finished, cli, *suffixes))
    status = start(cli, "status", "--json").wait().json
    assert (status["state"], status["calls"], status["title"] == "in the log") == ("done", 1, bool(suffixes))


def test_the_other_readers_work_and_leave_no_file_while_writers_say_why_not(cli, finished):
    results = copy_at_work(finished, cli)
    (results / "proofmill.db").chmod(0o444)  # A -wal file of this user's would lock its owner out.
    for command in ("runs", "show", "ledger", "export"):
        result = start(cli, command).wait()
        assert (result.code, result.err) == (0, "") and result.out, command
    viewer = start(cli, "view", "--port", 0, "--json")
    try:
        assert "countdown5" in requests.get(json.loads(wait_for(lambda: viewer.out))["url"], timeout=60).text
    finally:
        viewer.process.kill()
    protect(results)
    for command in (("delete", "--older-than", 0, "--yes"), ("resume",), SWEEP):
        assert "You may only read the database" in start(cli, *command).wait().err, command
    assert [path.name for path in results.iterdir()] == ["proofmill.db"]


def test_what_cannot_be_read_is_named(cli, finished):
    protect(results := copy_at_work(finished, cli, "-wal"))
    for closed, named in ((results / "proofmill.db-wal", "proofmill.db-wal"), (results, "proofmill.db")):
        closed.chmod(0)
        refused = start(cli, "status").wait()
        assert refused.code == 1 and f"You may not read {results / named}." in refused.err
    results.chmod(0o700)


def test_an_earlier_releases_read_only_folder_opens_unchanged(cli):
    earlier = restore("0002", cli, cli.settings.database)["sweep"]
    protect(cli.folder / "results")
    before = (file := cli.folder / "results" / "proofmill.db").read_bytes()
    assert start(cli, "status", earlier["run"], "--json").wait().json["usd"] == earlier["usd"]
    assert file.read_bytes() == before


def test_a_reader_without_locks_sees_later_writes_and_distrusts_those_meanwhile(cli, finished):
    file = copy_at_work(finished, cli) / "proofmill.db"
    os.utime(file, (0, 0))
    reader = ProtectedFile(cli.settings, file)
    with pytest.raises(UserError, match="Try again"), reader.read(), closing(sqlite3.connect(file)) as writer:
        writer.executescript("UPDATE runs SET title = 'later'")
    with reader.read() as tx:
        assert tx.value("SELECT title FROM runs") == "later"
