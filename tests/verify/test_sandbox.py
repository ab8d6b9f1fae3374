"""Every hostile program here is bounded, so that a guard that fails cannot hurt the machine."""

import os
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.needs import ROOT, wait_for
from tests.verify.needs import sandbox
from worker.stop import Stop
from worker.tools.sandbox import runner
from worker.tools.sandbox.bubblewrap import Program
from worker.tools.sandbox.limits import MB
from worker.tools.sandbox.python import LIMITS, TOOL, execute
from worker.tools.sandbox.slots import Slots

pytestmark = pytest.mark.usefixtures("_sandbox")


@pytest.fixture
def _sandbox():
    sandbox()


def run(code, **limits):
    return execute(code, Stop(), replace(LIMITS, **limits))


def sleeper():
    """A program that shows in the process table under a name of its own, and a way to see it there."""
    name = uuid.uuid4().hex[:12]

    def alive():
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if f"({name}) S" in path.read_text():
                    return True
        return False

    # The second call asks not to be killed with its parent.
    code = (
        f"import ctypes, time; c = ctypes.CDLL(None); c.prctl(15, b'{name}'); c.prctl(1, 0); time.sleep(90)"
    )
    return code, alive


def test_the_mathematical_libraries_work():
    code = (
        "import sympy, mpmath, numpy; print(sympy.factorint(91), mpmath.iv.mpf(2), numpy.eye(2).trace(), 'π')"
    )
    assert TOOL.run({"code": code + "; exit(4)"}, Stop()) == {
        "ran": True,
        "reason": None,
        "exit_code": 4,
        "stdout": "{7: 1, 13: 1} [2.0, 2.0] 2.0 π\n",
        "stderr": "",
        "limit": None,
    }


@pytest.mark.parametrize("preamble", ["", "os.close(1); os.close(2)"])
def test_a_loop_is_ended(preamble):
    ended = run(
        f"import os, time\n{preamble}\nend = time.time() + 20\nwhile time.time() < end: pass", seconds=0.5
    )
    assert (ended.limit, ended.exit_code) == ("time", None)


@pytest.mark.parametrize("grab", ["b'x' * 2**20", "mmap.mmap(-1, 2**20); kept[-1].write(b'x' * 2**20)"])
def test_memory_is_limited(grab):
    code = (
        f"import mmap, time\nkept = []\nfor _ in range(150): kept += [0]; kept[-1] = {grab}\ntime.sleep(20)"
    )
    assert run(code, memory=50 * MB).limit == "memory"


def test_one_large_allocation_fails_at_once():
    assert "MemoryError" in run("b'x' * 2**29", address_space=200 * MB).stderr


@pytest.mark.parametrize(
    "start", ["os.fork()", "subprocess.run(['/bin/sh', '-c', ':'])", "os.posix_spawn('/bin/sh', ['sh'], {})"]
)
def test_there_is_no_second_process(start):
    ended = run(f"import os, subprocess; {start}; print('started')")
    assert ended.stdout == ""
    assert "PermissionError" in ended.stderr


def test_threads_are_limited():
    code = """import threading, time
threading.stack_size(2**16)
for _ in range(100): threading.Thread(target=time.sleep, args=[20]).start()"""
    assert run(code, address_space=2**36).limit == "threads"


@pytest.mark.parametrize(("files", "size"), [(40, 2**19), (12_000, 0)])
def test_the_disk_is_limited_in_sum(files, size):
    code = f"""import time
try:
    for n in range({files}): open(f'f{{n}}', 'wb').write(b'x' * {size})
finally:
    time.sleep(20)"""
    assert run(code, disk=2 * MB).limit == "disk"


def test_memory_cannot_be_parked_in_the_kernel():
    assert "PermissionError" in run("import os; os.memfd_create('parked')").stderr


def test_output_is_cut_at_the_limit():
    ended = run("for _ in range(10**5): print('x' * 99)", output=1000)
    assert (ended.limit, len(ended.stdout)) == ("output", 1000)


def test_output_is_storable_text():
    assert run(r"import os; os.write(1, b'a\0\xff')").stdout == "a\ufffd\ufffd"


def test_only_the_scratch_folder_is_writable():
    code = """import os, sys
for folder in ['/', '/dev', '/usr/lib', *sys.path[1:], '.']:
    print(os.access(folder, os.W_OK))"""
    *others, scratch = run(code).stdout.split()
    assert (set(others), scratch) == ({"False"}, "True")


def test_keys_are_out_of_sight(tmp_path, monkeypatch):
    planted = tmp_path / ".env"
    planted.write_text("PLANTED_KEY=sk-planted")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLANTED_KEY", "sk-planted")
    hidden = [planted, ".env", ROOT / "pyproject.toml", Path(sys.prefix, "pyvenv.cfg"), "/proc/1/environ"]
    ended = run(f"import os; print(any(map(os.path.exists, {list(map(str, hidden))})), os.environ)")
    assert ended.stdout.startswith("False environ(")
    assert "sk-planted" not in ended.stdout


def test_a_listener_cannot_be_reached():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ended = run(f"import socket; socket.socket().connect({listener.getsockname()})")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "PermissionError" in ended.stderr


@pytest.mark.parametrize(("make", "product"), [("open('out', 'w').write('made')", b"made"), ("link", None)])
def test_a_product_is_never_read_through_a_link(tmp_path, make, product):
    planted = tmp_path / "key"
    planted.write_text("sk-planted")
    code = f"import os; os.symlink('{planted}', 'out')" if make == "link" else make
    program = Program([os.path.realpath(sys.executable), "-c", code], LIMITS, [Path(sys.base_prefix)])
    ended = runner.run(program, {}, Stop(), "out")
    assert (ended.exit_code, ended.product) == (0, product)


def test_stop_ends_it():
    (code, alive), stop = sleeper(), Stop()
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(execute, code, stop)
        wait_for(alive)
        stop.fire("cancelled")
        assert ending.result().limit == "stopped"
    wait_for(lambda: not alive(), 20)


def test_it_dies_with_its_worker():
    code, alive = sleeper()
    worker = "import sys; from worker.tools.sandbox.python import *; execute(sys.argv[1], Stop())"
    with subprocess.Popen([sys.executable, "-c", worker, code], cwd=ROOT) as process:
        wait_for(alive)
        process.kill()
    wait_for(lambda: not alive(), 20)


def test_programs_take_turns(monkeypatch):
    monkeypatch.setattr(runner, "SLOTS", Slots(1))
    code = "import time; print(time.time()); time.sleep(0.1); print(time.time())"
    with ThreadPoolExecutor(4) as pool:
        spans = sorted(tuple(map(float, ended.stdout.split())) for ended in pool.map(run, [code] * 4))
    moments = [moment for span in spans for moment in span]
    assert len(moments) == 8
    assert moments == sorted(moments)


@pytest.mark.parametrize(("bwrap", "cure"), [(None, "apt install"), ("echo denied >&2; exit 1", "(denied)")])
def test_without_a_sandbox_nothing_runs(tmp_path, monkeypatch, request, bwrap, cure):
    if bwrap:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{bwrap}")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    for probe in (runner.missing, TOOL.missing):
        probe.cache_clear()
        request.addfinalizer(probe.cache_clear)
    ended = run(f"open('{tmp_path}/ran', 'w')")
    assert not ended.ran
    assert cure in ended.reason
    assert not (tmp_path / "ran").exists()
