"""Writes the results of detached runs, which have no producer to do it."""

import subprocess

from models.store import queue, runs
from models.store.database import Tx
from proofmill_launcher import python_command


class Reporter:
    def __init__(self) -> None:
        self._left: set[str] = set()
        self._writers: list[subprocess.Popen[bytes]] = []

    def adopt(self, run_id: str) -> None:
        """Takes on a run whose producer has gone."""
        self._left.add(run_id)

    def catch_up(self, tx: Tx) -> None:
        """Reports the runs that have stopped, each in a process of its own, so that none slows a call."""
        unfinished = set()
        for run in runs.by_id(tx, self._left).values():
            if run.detached and (run.state == runs.RunState.RUNNING or queue.in_flight(tx, run.id)):
                unfinished.add(run.id)
            elif run.detached:
                self._writers.append(subprocess.Popen(python_command("producer", "report", run.id)))
        self._left = unfinished
        self._writers = [writer for writer in self._writers if writer.poll() is None]

    @property
    def idle(self) -> bool:
        return not self._left and not self._writers
