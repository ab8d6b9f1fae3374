"""What a worker connects to, what it accepts, and what it says when it cannot."""

import socket
import subprocess

import psycopg
import pytest

from models.errors import UserError
from producer.fleet.broker import connect
from tests.fleet.fleet import SWEEP, Fleet, answer
from tests.support.needs import program, wait_for
from tests.support.services import RedisServer, free_port
from worker.transport.app import TASK, make_app, queue_of


@pytest.fixture
def certificates(tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for more in (
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=broker -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1",
    ):
        subprocess.run([program("openssl"), *f"{request} {more}".split()], cwd=tmp_path, check=True)
    return tmp_path


def test_rediss_works_and_checks_the_certificate(cli, serve, postgres, certificates):
    serve(answer)
    with RedisServer(tls=certificates) as broker:
        fleet = Fleet(cli, broker.url, postgres.new_database())
        fleet.workers()
        assert fleet.sweep(2).wait().json["calls"] == 2
        without_authority = broker.url.partition("?")[0]
        with pytest.raises(UserError, match=r"add \?ssl_ca_certs=FILE"):
            connect(without_authority)
        with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED"):
            make_app(without_authority).connection_for_write().connect()


def test_a_worker_on_another_database_says_so_and_takes_no_job(fleet, serve, postgres):
    server = serve(answer)
    [stray] = fleet.workers({"PROOFMILL_DATABASE_URL": postgres.new_database()})
    run = fleet.sweep(2)
    wait_for(lambda: "went to another database" in stray.err and "no worker is running" in run.err)
    assert not server.requests
    assert postgres.password not in stray.err


def test_a_worker_takes_no_job_on_another_schema(fleet, cli):
    [running] = fleet.workers()
    with psycopg.connect(cli.env["PROOFMILL_DATABASE_URL"], autocommit=True) as database:
        for version, cure in (("9999", "Upgrade proofmill here."), ("0000", "Run `producer migrate`.")):
            database.execute("UPDATE alembic_version SET version_num = %s", [version])
            wait_for(lambda: "takes no jobs" in running.err)
            refused = cli("worker")
            assert refused.code == 1
            assert cure in refused.err
    assert [worker.slots for worker in cli.sql("SELECT slots FROM workers")] == [0]


def test_only_json_is_accepted_whatever_celery_settings_lie_around(fleet, cli, serve, broker):
    serve(answer)
    (cli.folder / "celeryconfig.py").write_text("open('loaded', 'w')\naccept_content = ['pickle']\n")
    nowhere = f"redis://127.0.0.1:{free_port()}"
    names = ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND")
    cli.env |= {f"CELERY_{name}": nowhere for name in names}
    cli.env |= {"CELERY_CONFIG_MODULE": "celeryconfig", "CELERY_LOADER": "default"}
    [worker] = fleet.workers()
    queue = queue_of(wait_for(lambda: cli.sql("SELECT id FROM workers"))[0].id)
    make_app(broker.url).send_task(TASK, (1,), queue=queue, serializer="pickle")
    wait_for(lambda: "Refusing to deserialize untrusted content of type pickle" in worker.err)
    assert fleet.sweep(2).wait().json["calls"] == 2
    assert not (cli.folder / "loaded").exists()


def test_silent_servers_are_reported_without_their_passwords(fleet, cli, serve):
    serve(answer)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"hunter2@127.0.0.1:{silent.getsockname()[1]}"
        broker = {"PROOFMILL_BROKER_URL": f"redis://:{address}/0"}
        database = {"PROOFMILL_DATABASE_URL": f"postgresql://me:{address}/runs"}
        commands = {
            cli.start(*SWEEP, env=broker): ["broker redis://:***@"],
            cli.start("worker", env=database): ["database postgresql://me:***@"],
            cli.start("doctor", "--json", env=broker | database): [
                "broker redis://",
                "database postgresql://",
            ],
        }
        for command, causes in commands.items():
            ended = command.wait()
            assert ended.code == 1
            assert all(f"Cannot use the {cause}" in ended.out + ended.err for cause in causes)
            assert "hunter2" not in ended.out + ended.err


@pytest.mark.parametrize(
    "password", ["hunter2", "1#hunter2", "1/hunter2", "1?hunter2", "1;hunter2", "a@hunter2"]
)
def test_a_wrong_password_is_not_repeated(broker, password):
    with pytest.raises(UserError, match=r"password is wrong|In a password, write") as raised:
        connect(broker.url.replace(broker.password, password))
    assert "hunter2" not in str(raised.value)
