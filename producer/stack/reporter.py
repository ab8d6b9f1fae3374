"""Writes the results of detached runs, which have no producer to do it."""

import subprocess

from models.spec import Kind
from models.store import queue, runs
from models.store.database import Tx
from proofmill_launcher import python_command
from worker.tools.optimize.keeping import changed_at


class Reporter:
    def __init__(self) -> None:
        self._left: set[str] = set()
        self._writers: list[subprocess.Popen[bytes]] = []
        self._kept: dict[str, float | None] = {}  # By run, when the best object in its folder was found.

    def adopt(self, run_id: str) -> None:
        """Takes on a run whose producer has gone."""
        self._left.add(run_id)

    def catch_up(self, tx: Tx) -> None:
        """Reports the runs that have stopped, each in a process of its own, so that none slows a call."""
        unfinished = set()
        for run in runs.by_id(tx, self._left).values():
            going = run.state == runs.RunState.RUNNING or queue.in_flight(tx, run.id)
            if run.detached and not going:
                self._writers.append(subprocess.Popen(python_command("producer", "report", run.id)))
                continue
            stale = (changed := changed_at(tx, run.id)) != self._kept.get(run.id)
            if stale and not self._writers:  # `status` writes the best object.
                self._kept[run.id] = changed
                command = python_command("producer", "status", run.id, "--json")
                self._writers.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
            if stale or (going and (run.detached or run.kind == Kind.OPTIMIZE)):
                unfinished.add(run.id)
        self._left = unfinished
        self._writers = [writer for writer in self._writers if writer.poll() is None]

    @property
    def idle(self) -> bool:
        return not self._left and not self._writers
