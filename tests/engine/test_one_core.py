"""A busy worker's threads share one core, and the programs that it starts get them all."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)

# Each case has a process of its own, since an audit hook cannot be removed.
SETTING = """
import os, subprocess, sys, threading, time
from worker.transport import one_core

ALL = os.sched_getaffinity(0)
FREE = (len(ALL), os.SCHED_OTHER)
CONFINED = (1, os.SCHED_BATCH)
other = threading.Thread(target=threading.Event().wait, daemon=True)
other.start()

def placing(thread=other.native_id):
    return len(os.sched_getaffinity(thread)), os.sched_getscheduler(thread)

def until(condition, step=lambda: None):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        step()
"""


def holds(case):
    program = SETTING + textwrap.dedent(case)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert not done.returncode, done.stderr


def test_threads_are_confined_only_while_busy():
    holds("""
        placer = one_core.OneCore()
        placer.place(0.1)
        assert placing() == FREE
        placer.place(0.9)
        assert (placing(), placing(0)) == (CONFINED, FREE)
        placer.place(0.1)
        assert placing() == FREE
    """)


def test_threads_leave_their_core_only_if_they_may_be_sharing_it():
    holds("""
        first, second, *_ = ALL
        placer = one_core.OneCore()
        for scout, share, expected in [(first, 0.9, first), (second, 0.9, first), (second, 0.5, second)]:
            os.sched_setaffinity(0, {scout})
            placer.place(share)
            assert os.sched_getaffinity(other.native_id) == {expected}
    """)


def test_a_program_started_by_a_confined_thread_gets_every_core():
    holds("""
        one_core.BUSY = 0.01  # Other tests may be using the machine.
        one_core.keep_to_one_core()
        until(lambda: placing(0) == CONFINED)
        ask = "import os; print((len(os.sched_getaffinity(0)), os.sched_getscheduler(0)))"
        assert subprocess.check_output([sys.executable, "-c", ask], text=True).strip() == str(FREE)
    """)


def test_no_thread_is_confined_while_one_is_starting_a_program():
    holds("""
        one_core.SPAWN_SECONDS = 600
        placer = one_core.OneCore()
        placer.free_before_spawn("subprocess.Popen", ())
        placer.place(0.9)
        assert placing() == FREE
    """)


@pytest.mark.parametrize(
    "choice",
    ["os.sched_setaffinity(0, {min(ALL)})", "os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))"],
)
def test_the_users_own_choice_stands(choice):
    holds(f"""
        {choice}
        one_core.keep_to_one_core()
        assert "one core" not in [thread.name for thread in threading.enumerate()]
    """)
