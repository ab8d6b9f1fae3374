"""A whole fleet: Redis, PostgreSQL, a simulated provider, and workers on hosts of their own."""

import random
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import psycopg
from psycopg.rows import namedtuple_row

from benchmarks.chaos import hosts
from models.config.settings import Settings
from producer.simulator.script import ScriptedReply
from tests.support.cli import PRODUCER
from tests.support.needs import wait_for
from tests.support.served import Served
from tests.support.services import PostgresServer, RedisServer

SLOTS = 24
MAX_TOKENS = 200
USUAL_SECONDS = 1
DATABASE_DISK = "512m"
DEADLINE_LEASES = 4  # When a stalled stream is given up.
MAX_SKEW_SECONDS = 36 * 3600
QUESTION = re.compile(r"What is twice (\d+)\?")


class Model:
    """The provider's script. It answers rightly, takes its time, and counts what it is asked."""

    def __init__(self, seed):
        self.asked = Counter()
        self.usual_seconds = USUAL_SECONDS
        self.long_calls = []  # Each is how long one coming call takes instead.
        self._random = random.Random(seed)
        self._lock = threading.Lock()

    def __call__(self, asked):
        if not (question := QUESTION.search(asked.prompt)):
            return ScriptedReply("OK")  # A probe.
        number = int(question[1])
        with self._lock:
            self.asked[number] += 1
            usual = self.usual_seconds * self._random.uniform(0.5, 1.5)
            seconds = self.long_calls.pop() if self.long_calls else usual
        time.sleep(seconds)
        return ScriptedReply(f"{'Adding it to itself. ' * (10 + number % 20)}\\boxed{{{2 * number}}}")


class Cluster(ExitStack):
    def __init__(self, folder, workers, lease, seed):
        """With `lease` None, the workers keep the default one."""
        super().__init__()
        self.folder = hosts.mount_tmpfs(folder, "256m")
        self.logs = folder / "logs"
        self.logs.mkdir()
        self.lease = lease or Settings().lease_seconds
        self.key = f"sk-{secrets.token_hex(16)}"
        self.outages = []  # For each, how many calls other than probes it saw.
        self._random = random.Random(seed)
        hosts.lay_bridge()
        self.model = Model(seed)
        self.provider = Served(self.model, host=hosts.PROVIDER, seed=seed, key=self.key).start()
        self.database_disk = tempfile.tempdir = hosts.mount_tmpfs(folder / "services", DATABASE_DISK)
        self.postgres = self.enter_context(PostgresServer(hosts.DATABASE, max_wal_size="128MB"))
        self.redis = self.enter_context(RedisServer(hosts.BROKER))
        self._variables = {
            "PROOFMILL_BROKER_URL": self.redis.url,
            "PROOFMILL_DATABASE_URL": self.postgres.new_database(),
            "PROOFMILL_LEASE_SECONDS": str(self.lease),
            "PROOFMILL_RETRY_SECONDS": str(self.lease / 30),
        }
        self.workers = [hosts.Host(f"host{number}", number, folder) for number in range(workers)]
        for host in self.workers:
            self.start_worker(host)
        wait_for(lambda: all(map(self.ready, self.workers)))

    def start_worker(self, host, key=None):
        skew = self._random.uniform(-MAX_SKEW_SECONDS, MAX_SKEW_SECONDS)
        command = [sys.executable, Path(__file__).with_name("skewed.py"), "worker", f"--concurrency={SLOTS}"]
        host.start(command, self._variables | {"CLOCK_SKEW": str(skew), "CHAOS_KEY": key or self.key})

    def ready(self, host):
        return (self.logs / host.name).read_text().count("is ready")

    def producer(self, *arguments):
        with (self.logs / "producer").open("ab") as log, (self.folder / "summary.json").open("wb") as out:
            command = [PRODUCER, *map(str, arguments), "--json"]
            return subprocess.Popen(command, cwd=self.folder, env=self._variables, stdout=out, stderr=log)

    def sweep(self, calls, concurrency, *options):
        """Starts a run of one call for each of so many questions."""
        rows = (f"What is twice {number}?,{2 * number}\n" for number in range(calls))
        (self.folder / "items.csv").write_text("question,answer\n" + "".join(rows))
        more = f'key_env = "CHAOS_KEY"\ndeadline_seconds = {self.lease * DEADLINE_LEASES}'
        (self.folder / "proofmill.toml").write_text(self.provider.entry("mine", more))
        words = f"--data items.csv --arms offx1 --max-tokens {MAX_TOKENS} --concurrency {concurrency}"
        return self.producer("sweep", "--suite", "custom", "--model", "mine", *words.split(), *options)

    def sql(self, query, *values):
        url = self._variables["PROOFMILL_DATABASE_URL"]
        with psycopg.connect(url, autocommit=True, row_factory=namedtuple_row) as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None
