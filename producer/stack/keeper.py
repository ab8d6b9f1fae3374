"""Serves producers' attachments, pauses the runs they leave behind, and ends the stack."""

import json
import logging
import os
import socket
import sys
import threading
import time
from contextlib import suppress

from models.config.settings import Settings
from models.errors import UserError
from models.store import fleet, runs
from models.store.database import DatabaseGone
from models.store.schema import open_database
from producer.run_options import MAX_CONCURRENCY
from producer.stack.attachment import ATTACHED, ENDING
from producer.stack.broker import Broker
from producer.stack.home import Home
from producer.stack.local_worker import local_abilities
from producer.stack.reporter import Reporter
from worker.engine.duties import Duty
from worker.engine.node import Node
from worker.engine.reaper import recover_stack
from worker.transport.app import Publisher, make_app
from worker.transport.serve import serve

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.5


class Keeper:
    """The owner of the stack's worker and broker, which it keeps for as long as anything needs them."""

    def __init__(self, settings: Settings, home: Home, broker: Broker) -> None:
        self._home = home
        self._broker = broker
        self._database = open_database(settings)
        self._abilities = local_abilities(self._database)
        self.app = make_app(home.broker_url)
        # Threads start only when needed, so each run's --concurrency is the limit that counts.
        self.node = Node(
            settings,
            self._database,
            self._abilities,
            Publisher(self.app),
            slots=MAX_CONCURRENCY,
            stack=home.name,
        )
        self._attached: dict[object, str | None] = {sys.stdin: None}
        self._reporter = Reporter()
        self._lock = threading.Lock()
        with self._database.write() as tx:
            if dead := fleet.members(tx, home.name):
                log.warning("The worker %s died. This one takes its place.", dead[0])
            recover_stack(tx, home.name)
            if others := fleet.responsive(tx, settings.lease_seconds):
                raise UserError(
                    f"The worker {others[0].id} serves this database. Set PROOFMILL_BROKER_URL as it does."
                )

    def open(self) -> None:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self._home.control))
        listener.listen()
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
        threading.Thread(target=self._await_starter, daemon=True).start()
        Duty("keeper", self._check).start()

    def _await_starter(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        with self._lock:
            del self._attached[sys.stdin]

    def _accept(self, listener: socket.socket) -> None:
        while True:
            threading.Thread(target=self._host, args=(listener.accept()[0],), daemon=True).start()

    def _host(self, connection: socket.socket) -> None:
        with connection:
            with suppress(OSError, ValueError):
                greeting = json.loads(connection.makefile("rb").readline())
                with self._lock:
                    self._attached[connection] = greeting["run"]
                self._abilities.lend(greeting["run"], greeting["variables"])
                connection.sendall(ATTACHED)
                while connection.recv(1):
                    self.node.look_for_work()
            with self._lock:
                if run_id := self._attached.pop(connection, None):
                    self._reporter.adopt(run_id)
            self._check(connection)

    def _check(self, leaving: socket.socket | None = None) -> float:
        with self._lock:  # Held to the end, so that nobody attaches to a stack that is ending.
            try:
                self._database.check_in_place()
            except DatabaseGone:
                while self.node.running_jobs.now():  # If it was only moved, their replies still reach it.
                    time.sleep(CHECK_SECONDS)
                self._end(leaving)
            with self._database.read() as tx:
                active = [run for run in runs.running(tx) if run.stack == self._home.name]
                self._reporter.catch_up(tx)
            orphans = [run for run in active if not run.detached and run.id not in self._attached.values()]
            for run in orphans:
                with self._database.write() as tx:
                    runs.stop(tx, run.id, runs.RunState.PAUSED, "The producer that was following it ended.")
            if not self._attached and len(orphans) == len(active) and self._reporter.idle and self.node.idle:
                self._end(leaving)
            self._broker.revive()
        return CHECK_SECONDS

    def _end(self, leaving: socket.socket | None) -> None:
        """Ends the process. Everything is in SQL by now, so Celery's slow shutdown has nothing to save."""
        if leaving:
            with suppress(OSError):
                leaving.sendall(ENDING)
        try:
            self.node.stop()
            self._database.engine.dispose()
            if self._home.sockets.resolve() == self._broker.folder.resolve():
                self._home.sockets.unlink()  # Otherwise they are a later stack's.
            logging.disable()  # Celery is about to miss its broker.
            self._broker.stop()
        finally:
            os._exit(0)


def run_stack(broker: Broker) -> None:
    settings = Settings.load()
    home = Home.of(settings)
    home.sockets.unlink(missing_ok=True)
    home.sockets.symlink_to(broker.folder)
    keeper = Keeper(settings, home, broker)
    broker.wait_until_up()
    serve(keeper.app, keeper.node, keeper.open)
