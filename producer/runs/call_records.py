"""A run's calls as files: its ledger, and the report's list. For a large run a second process makes them."""

import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from markupsafe import Markup

from models.config.settings import Settings
from models.store import accounts
from models.store.database import Database
from models.store.stored_run import StoredRun
from producer.report.calls import packs_of
from producer.runs.ledger_export import write_rows, write_totals
from proofmill_launcher import python_command

MANY_CALLS = 20_000  # From here on, they take longer than a process takes to start.


def _write_ledger(run: StoredRun, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with run.database.read() as tx:
        with (folder / "calls.csv").open("w", encoding="utf-8", newline="") as file:
            write_rows(file, "csv", tx, run.id)
        with (folder / "totals.csv").open("w", encoding="utf-8", newline="") as file:
            write_totals(file, "csv", ("role", "model"), accounts.totals_by(tx, run.id, ("role", "model")))


@contextmanager
def call_records(settings: Settings, run: StoredRun, folder: Path) -> Iterator[Iterable[Markup]]:
    """Gives the report's packs of calls. The ledger is in `folder` by the time that they can be read."""
    if run.totals().calls < MANY_CALLS:
        _write_ledger(run, folder)
        yield packs_of(run)
        return
    with (
        TemporaryFile("w+", encoding="utf-8") as output,
        subprocess.Popen(
            python_command(__name__), stdin=subprocess.PIPE, stdout=output, stderr=subprocess.DEVNULL
        ) as helper,
    ):

        def packs() -> Iterator[Markup]:
            if helper.wait():  # Done again here, its fault reaches the user as any other does.
                _write_ledger(run, folder)
                yield from packs_of(run)
            else:
                output.seek(0)
                yield from map(Markup, output)

        try:
            assert helper.stdin
            with helper.stdin:
                pickle.dump((settings, run.id, folder), helper.stdin)
            yield packs()
        finally:
            helper.kill()


def _help() -> None:
    settings, run_id, folder = pickle.load(sys.stdin.buffer)
    run = StoredRun.load(Database(settings), run_id)
    _write_ledger(run, folder)
    sys.stdout.writelines(packs_of(run))


if __name__ == "__main__":
    _help()
