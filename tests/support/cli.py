"""Runs the real `producer` command in a folder of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from models.config.settings import Settings
from models.store.database import Database
from producer.stack.home import Home
from tests.support.needs import wait_for

PRODUCER = str(Path(sys.executable).with_name("producer"))


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


class Running:
    """A command in the background."""

    def __init__(self, command, **options):
        self._files = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115 - they live as long as it does
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self._files[0], stderr=self._files[1], **options
        )
        self.send = self.process.send_signal

    def _read(self, index):
        return os.pread(self._files[index].fileno(), 100_000_000, 0).decode(errors="replace")

    @property
    def out(self):
        return self._read(0)

    @property
    def err(self):
        return self._read(1)

    def wait(self, seconds=150):
        return Result(self.process.wait(seconds), self.out, self.err)


class Cli:
    def __init__(self, folder):
        self.folder = folder
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("PROOFMILL_") and not name.endswith("_API_KEY")
        } | {"PROOFMILL_RETRY_SECONDS": "0.02", "COLUMNS": "80"}
        self._started = []

    def start(self, *arguments, env=None, ulimit=None):
        limited = ["bash", "-c", f'ulimit {ulimit} && exec "$@"', "bash"] if ulimit else []
        running = Running(
            [*limited, PRODUCER, *map(str, arguments)], cwd=self.folder, env=self.env | (env or {})
        )
        self._started.append(running)
        return running

    def __call__(self, *arguments, env=None):
        return self.start(*arguments, env=env).wait()

    def configure(self, toml):
        with (self.folder / "proofmill.toml").open("a") as file:
            file.write(toml + "\n")

    @property
    def settings(self):
        return Settings(
            database_url=self.env.get("PROOFMILL_DATABASE_URL"), results_dir=self.folder / "results"
        )

    def sql(self, query, **values):
        database = Database(self.settings)
        try:
            with database.read() as tx:
                return tx.rows(tuple, query, **values)
        finally:
            database.engine.dispose()

    def stack_is_gone(self):
        home = Home.of(self.settings)
        if not home.folder.exists():
            return True
        if lock := home.lock():
            lock.close()
        return lock is not None

    def kill_stack(self):
        """kill -9 of the embedded stack that this folder's commands started."""
        if not self.stack_is_gone():
            pid = int(Home.of(self.settings).pid_file.read_text())
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            wait_for(
                lambda: (
                    self.stack_is_gone() or Home.of(self.settings).pid_file.read_text().strip() != str(pid)
                )
            )

    def close(self):
        for running in self._started:
            running.process.kill()
            running.process.wait()
        self.kill_stack()
