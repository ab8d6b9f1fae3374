import re
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from tests.fleet.fleet import SWEEP, Fleet, answer
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from tests.support.services import free_port
from worker.transport.app import make_app

EVERY_TASK = {"draw": 1, "start": 0, "length": 1000, "search[value]": "", "order[0][column]": 0}
EVERY_TASK |= {"columns[0][data]": "name", "order[0][dir]": "asc"}


def finished_samples(url, auth):
    with suppress(requests.ConnectionError):
        tasks = requests.get(f"{url}/tasks/datatable", EVERY_TASK, auth=auth).json()["data"]
        return [task for task in tasks if (task["name"], task["state"]) == ("sample", "SUCCESS")]


@pytest.mark.parametrize("password", [None, "hunter2"], ids=["embedded", "fleet"])
def test_tasks_show_their_role_run_arm_tokens_and_dollars(request, cli, serve, password):
    serve(answer, latency=0.2)
    (cli.folder / "flowerconfig.py").write_text("open('loaded', 'w')\n")
    if password:
        broker = request.getfixturevalue("broker")
        Fleet(cli, broker.url, cli.settings.database).workers()
    run = cli(*SWEEP, "--n", 400, "--concurrency", 1, "--detach").json["run"]
    url, auth = f"http://127.0.0.1:{(port := free_port())}", password and ("proofmill", password)
    flower = cli.start("flower", "--port", port, env=password and {"PROOFMILL_FLOWER_PASSWORD": password})
    printed = wait_for(lambda: re.search(r"http://\S+(?=/tasks)", flower.out))[0]
    task = wait_for(lambda: finished_samples(printed, auth))[0]
    assert task["args"] == f"{run} off"
    assert re.fullmatch(r"'SIMULATED \$0\.000\d, \d+ in, 84 out'", task["result"])
    assert not (cli.folder / "loaded").exists()
    for path in ("/", "/tasks", "/tasks/datatable", f"/task/{task['uuid']}", "/api/tasks", "/api/workers"):
        assert requests.get(url + path).status_code == 401
    if password:
        assert password not in flower.out
        assert password not in Path(f"/proc/{flower.process.pid}/cmdline").read_text()
        worker = requests.get(f"{url}/api/workers?refresh=1", auth=auth).text
        assert "broker_url" in worker and broker.password not in worker


@pytest.mark.parametrize(
    ("options", "cure"),
    [(["--address", "0.0.0.0"], "Set PROOFMILL_FLOWER_PASSWORD"), ([], "Start a run first")],
)
def test_it_refuses_to_start(cli, options, cure):
    refused = cli("flower", *options)
    assert refused.code == 1
    assert cure in refused.err


def test_an_ipv6_address_is_printed_as_a_url(fleet, cli):
    flower = cli.start("flower", "--address", "::1", "--port", port := free_port())
    wait_for(lambda: "Flower is at" in flower.out or flower.process.poll() is not None)
    if "Cannot listen" in flower.err:
        pytest.skip("This machine has no IPv6.")
    assert f"@[::1]:{port}/tasks" in flower.out


def test_celery_and_flower_see_the_calls_in_flight(fleet, cli, serve, broker):
    serve(held := Turnstile(answer))
    fleet.workers(slots=6)
    url = f"http://127.0.0.1:{(port := free_port())}"
    cli.start("flower", "--port", port)

    def metrics():
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/metrics").text
        return ""

    wait_for(lambda: "flower_worker_online{" in metrics())
    fleet.sweep(10, "--detach")
    wait_for(lambda: len(held.held) == 6)
    with make_app(broker.url) as app:
        [active] = wait_for(lambda: app.control.inspect(limit=1).active()).values()
    assert [task["name"] for task in active] == ["sample"] * 6
    wait_for(lambda: re.search(r"currently_executing_tasks{.*} 6", metrics()))
    held.open()
