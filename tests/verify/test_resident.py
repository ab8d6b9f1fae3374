"""A sandboxed program that stays running is held to its limits at each request."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.verify.needs import sandbox
from worker.stop import Stop
from worker.tools.sandbox.bubblewrap import Program
from worker.tools.sandbox.limits import GB, MB, Limits
from worker.tools.sandbox.resident import Resident

LIMITS = Limits(seconds=60, memory=24 * MB, address_space=GB, disk=MB, output=1000)
SHELL = Program(["/bin/sh", "-c", 'while read -r line; do eval "$line"; echo end; done'], LIMITS)
DOUBLE = "x=$x$x;"


@pytest.fixture
def shell():
    """Started by a thread that has ended since."""
    sandbox()
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(Resident, SHELL, {})
    with closing(started.result()) as resident:
        yield resident


def ask(shell, line, seconds=60):
    return shell.ask(f"{line}\n".encode(), b"end\n", seconds, Stop())


def test_it_keeps_its_state_and_each_request_has_its_own_output(shell):
    ask(shell, "x=1;" + DOUBLE * 9)
    assert [ask(shell, "echo $x").stdout for _ in range(3)] == ["1" * 512 + "\nend\n"] * 3
    assert not shell.has_ended() and not shell.has_grown()


@pytest.mark.parametrize(
    ("line", "seconds", "limit"),
    [
        ("read -r _", 0.1, "time"),
        ("while :; do echo more; done", 60, "output"),
        ("x=1;" + DOUBLE * 25 + "read -r _", 60, "memory"),
        ("exit 3", 60, None),
    ],
)
def test_a_limit_ends_it(shell, line, seconds, limit):
    ended = ask(shell, line, seconds)
    assert (ended.limit, ended.exit_code) == (limit, None if limit else 3)
    assert shell.has_ended()


def test_it_says_when_it_has_grown(shell):
    ask(shell, "x=1;" + DOUBLE * 19 + "".join(f"y{each}=$x;" for each in range(26)))
    assert shell.has_grown() and not shell.has_ended()
