"""Private Redis and PostgreSQL servers, each with a password, a free port and a temporary folder."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.support.needs import program, wait_for


def free_port(host="127.0.0.1"):
    with socket.create_server((host, 0)) as probe:
        return probe.getsockname()[1]


def self_signed(folder):
    """The path of a file with a key and a certificate for 127.0.0.1."""
    pem = str(folder / "server.pem")
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext"
    command = [program("openssl"), *make.split(), "subjectAltName=IP:127.0.0.1", "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    return pem


class Service:
    """Use it in a `with` block. It keeps its address through `stop` and `start`."""

    user = None

    def __init__(self, host="127.0.0.1"):
        self.host = host
        self.port = free_port(host)
        self.password = secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="proofmill-service-"))
        self.process = None

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        log = self.folder / "log"
        with log.open("ab") as file:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=file, stderr=file
            )
        wait_for(lambda: self.process.poll() is not None or self.answers())
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        """As in a crash: nothing is saved first, and connections just break."""
        if self.process:
            self.process.send_signal(self.crash_signal)
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()


class RedisServer(Service):
    crash_signal = signal.SIGKILL

    def __init__(self, host="127.0.0.1", *, tls=None):
        """`tls` is a folder that holds ca.pem, server.pem and server.key."""
        self._program = program("redis-server")
        self._tls = tls
        super().__init__(host)

    @property
    def url(self):
        address = f":{self.password}@{self.host}:{self.port}/0"
        return f"rediss://{address}?ssl_ca_certs={self._tls}/ca.pem" if self._tls else f"redis://{address}"

    def command(self):
        options = {"bind": self.host, "port": self.port, "requirepass": self.password, "save": ""}
        if tls := self._tls:
            options |= {"port": 0, "tls-port": self.port, "tls-auth-clients": "no"}
            options |= {"tls-cert-file": tls / "server.pem", "tls-key-file": tls / "server.key"}
        return [
            self._program,
            *(word for name, value in options.items() for word in (f"--{name}", str(value))),
        ]

    def client(self):
        return redis.Redis.from_url(self.url, retry=None)

    def answers(self):
        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False


def postgres_program(name):
    """Debian keeps these off the path."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(found[-1]) if found else program(name)


class PostgresServer(Service):
    crash_signal = signal.SIGQUIT
    user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __init__(self, host="127.0.0.1", **settings):
        """`settings` are those of postgresql.conf, such as `fsync="off"`."""
        self._programs = {name: postgres_program(name) for name in ("initdb", "postgres")}
        super().__init__(host)
        self._settings = {
            "listen_addresses": host,
            "port": self.port,
            "unix_socket_directories": "",
        } | settings

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "password").write_text(self.password)
        options = ["--username=proofmill", "--pwfile=password", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self._programs["initdb"], "--pgdata=data", "--auth=scram-sha-256", *options],
            cwd=self.folder,
            user=self.user,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        (self.folder / "data" / "pg_hba.conf").write_text("host all all samenet scram-sha-256\n")

    def command(self):
        settings = (f"--{name}={value}" for name, value in self._settings.items())
        return [self._programs["postgres"], "-D", "data", *settings]

    def url(self, database="postgres"):
        return f"postgresql://proofmill:{self.password}@{self.host}:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), autocommit=True)

    def answers(self):
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self, template="template1"):
        """The URL of a copy of that database, which by default is empty."""
        name = f"run_{secrets.token_hex(4)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


class PgBouncer(Service):
    """A pooler in transaction mode. It has fewer connections than its clients, so they have to share them."""

    crash_signal = signal.SIGKILL
    user = PostgresServer.user

    def __init__(self, postgres):
        self._program = shutil.which("pgbouncer", path="/usr/sbin") or program("pgbouncer")
        self._postgres = postgres
        super().__init__()

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        (self.folder / "users").write_text(f'"proofmill" "{self._postgres.password}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={self._postgres.host} port={self._postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = {self.host}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )

    def command(self):
        return [self._program, "pgbouncer.ini"]

    def before(self, url):
        """The URL that reaches the same database through the pooler."""
        return url.replace(f":{self._postgres.port}/", f":{self.port}/")

    def answers(self):
        try:
            psycopg.connect(self.before(self._postgres.url())).close()
        except psycopg.OperationalError:
            return False
        return True
