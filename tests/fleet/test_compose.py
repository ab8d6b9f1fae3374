"""compose.yaml as Compose reads it. No image is built: its commands run as plain processes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from models.spec import ModelSpec
from tests.fleet.fleet import SWEEP, answer
from tests.support.needs import ROOT, program, wait_for
from tests.support.served import billed
from tests.support.services import RedisServer, free_port

PASSWORDS = ("REDIS_PASSWORD", "POSTGRES_PASSWORD", "PROOFMILL_FLOWER_PASSWORD")


def config(folder, passwords, *files):
    """What Compose makes of the files, once .env.example is filled in."""
    example = (ROOT / ".env.example").read_text()
    for name, password in passwords.items():
        example = example.replace(f"\n{name}=\n", f"\n{name}={password}\n")
    (folder / ".env").write_text(example)
    copies = [f"--file={shutil.copy(ROOT / name, folder)}" for name in ("compose.yaml", *files)]
    command = [program("docker-compose"), *copies, "config", "--format=json"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


def services(folder, password, *files):
    return json.loads(config(folder, dict.fromkeys(PASSWORDS, password), *files).stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_every_password_is_required(tmp_path, missing):
    refused = config(tmp_path, {name: "secret" for name in PASSWORDS if name != missing})
    assert refused.returncode
    assert missing in refused.stderr


def test_the_defaults_are_safe(tmp_path):
    found = services(tmp_path, "secret")
    assert {port["host_ip"] for each in found.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    assert [name for name, each in found.items() if "healthcheck" not in each] == ["migrate"]
    hours = int(found["worker"]["stop_grace_period"].partition("h")[0])
    assert hours * 3600 >= ModelSpec.model_fields["deadline_seconds"].default
    assert "seccomp=unconfined" not in found["worker"]["security_opt"]
    sandboxed = services(tmp_path, "secret", "compose.sandbox.yaml")["worker"]
    assert {"seccomp=unconfined", "no-new-privileges:true"} <= {*sandboxed["security_opt"]}


def test_its_commands_make_a_working_fleet(cli, serve, postgres):
    found, server = services(cli.folder, postgres.password), serve(answer)
    redis, flower_port = RedisServer(), str(free_port())
    redis.password = postgres.password
    redis.command = lambda: [*found["redis"]["command"], "--bind", "127.0.0.1", "--port", str(redis.port)]
    with postgres.connect() as connection:
        connection.execute(f"CREATE DATABASE {found['postgres']['environment']['POSTGRES_DB']}")

    def here(text):
        text = text.replace("redis:6379", f"127.0.0.1:{redis.port}").replace(":5555/", f":{flower_port}/")
        return text.replace("postgres:5432", f"127.0.0.1:{postgres.port}")

    def variables(name):
        return {variable: here(value) for variable, value in found[name]["environment"].items()}

    def start(name, *more):
        assert found[name]["command"][0] == "producer"
        return cli.start(*found[name]["command"][1:], *more, env=variables(name))

    def healthy(name):
        path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
        command = [*map(here, found[name]["healthcheck"]["test"][1:])]
        return not subprocess.run(command, cwd=cli.folder, env=variables(name) | path).returncode

    with redis:
        assert start("migrate").wait().code == 0
        started = [start("worker"), start("flower", "--address", "127.0.0.1", "--port", flower_port)]
        done = cli(*SWEEP, "--n", 5, env=variables("worker")).json
        assert (done["calls"], billed(done)) == (5, server.bill())
        wait_for(lambda: "Flower is at" in started[1].out)
        assert healthy("worker") and healthy("flower")
        assert requests.get(f"http://127.0.0.1:{flower_port}").status_code == 401
