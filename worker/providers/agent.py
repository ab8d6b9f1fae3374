"""Runs an agent CLI: in an empty folder, with few variables, and never beyond the worker's own life."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from models.config.settings import PREFIX
from models.exchange import Reply
from worker.providers import failures, http
from worker.providers.base import Access, Attempt, CallFailed, Remedy
from worker.providers.http import MALFORMED
from worker.providers.http.response import READ_BYTES
from worker.providers.one_text import as_one_text
from worker.providers.transcript import Transcript
from worker.stop import Stop

# What a program needs to start, find its login and reach the network. No provider's key is among them.
INHERITED = (
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TMPDIR",
    "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
    "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
    "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
)  # fmt: skip
# Leads the process group and ends it once its input closes, which the kernel does if the worker is killed.
# TERM comes first, so that the CLI can end the commands that it runs in groups of their own.
WARDEN = "trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0"
STDERR_BYTES = 4000
POLL_SECONDS = 0.5  # Between two looks at what a running program has printed.
EXIT_SECONDS = 2  # For a program to end by itself, after its last event.
OVERLOADED = (503, 529)
LOGIN_SECONDS = 30  # For a program to say how it is logged in.


def inherit(access: Access, *names: str) -> dict[str, str]:
    return {name: access.environment[name] for name in names if name in access.environment}


def _program(access: Access) -> str | None:
    found = shutil.which(access.model.program or "", path=access.environment.get("PATH"))
    return found and str(Path(found).absolute())


def login_status(access: Access, arguments: list[str], variables: Mapping[str, str]) -> str:
    """What the program prints when it is asked for its login. Empty if it has none, or cannot say."""
    if not (program := _program(access)):
        return ""
    try:
        with tempfile.TemporaryDirectory() as folder:  # So that, as in a call, no project's settings count.
            return subprocess.check_output(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=inherit(access, *INHERITED) | dict(variables),
                timeout=LOGIN_SECONDS,
                errors="replace",
            )
    except (OSError, subprocess.SubprocessError):
        return ""


def key_files(attempt: Attempt) -> list[str]:
    """The files that the worker reads its keys from, which a CLI's tools must not read."""
    paths = (Path(name).expanduser() for name in (".env", attempt.environment.get(f"{PREFIX}ENV_FILE", "")))
    return [str(path.resolve()) for path in paths if path.is_file()]


@contextmanager
def _process_group(stop: Stop) -> Iterator[int]:
    command = ["/bin/sh", "-c", WARDEN]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, env={"PATH": os.defpath}, process_group=0
    ) as warden:
        assert warden.stdin
        try:
            with stop.by(warden.stdin.close):
                yield warden.pid
        finally:
            with suppress(OSError):
                os.killpg(warden.pid, signal.SIGKILL)


def _output(process: subprocess.Popen[bytes], file: IO[bytes]) -> Iterator[bytes]:
    """What a process writes to `file`, as it comes. A pipe could be held open for ever by a stray child."""
    offset, running = 0, True
    while running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
            running = False
        while block := os.pread(file.fileno(), READ_BYTES, offset):
            offset += len(block)
            yield block


class Agent(Transcript):
    """The transcript of an agent CLI. Its dollars are an estimate, since it sees no bill."""

    may_have_spent = False  # Until then, a refusal of the turn was the refusal of its only request.
    undercounted = False
    past_allowance = False

    @property
    def generated(self) -> bool:
        return self.may_have_spent

    def reply(self) -> Reply:
        flags = {"undercounted": self.undercounted, "past_allowance": self.past_allowance}
        billed = not self.attempt.model.tariff.free
        return super().reply().model_copy(update={"estimated": True} | (flags if billed else {}))

    def retried(self, status: int) -> None:
        """Notes that the program has sent a request again, after a failure with that status, or 0."""
        if not (400 <= status < 500 or status in OVERLOADED):
            self.may_have_spent = self.undercounted = True

    def _start(
        self, held: ExitStack, command: list[str], variables: Mapping[str, str]
    ) -> tuple[subprocess.Popen[bytes], IO[bytes], IO[bytes]]:
        """The running program, and the files that take its output and its errors. `held` ends them all."""
        attempt = self.attempt
        try:
            folder = tempfile.TemporaryDirectory(prefix="proofmill-agent-", ignore_cleanup_errors=True)
            held.enter_context(folder)
            prompt, out, err = (held.enter_context(tempfile.TemporaryFile()) for _ in range(3))  # noqa: SIM115
            prompt.write(as_one_text(attempt.request.messages).encode())
            prompt.seek(0)
            process = subprocess.Popen(
                command,
                stdin=prompt,
                stdout=out,
                stderr=err,
                cwd=folder.name,
                env=inherit(attempt, *INHERITED) | dict(variables),
                process_group=held.enter_context(_process_group(attempt.stop)),
            )
        except OSError as error:
            broken = CallFailed(f"Cannot start {command[0]}: {error}.", Remedy.SET_ASIDE, unbilled=True)
            raise failures.from_shortage(error) or broken from None
        held.enter_context(process)
        held.callback(process.kill)
        return process, out, err

    def run(self, arguments: list[str], variables: Mapping[str, str]) -> Reply:
        attempt, name = self.attempt, self.attempt.model.program or ""
        if not (program := _program(attempt)):
            message = f"{name} is not on this worker's path. Install it."
            raise CallFailed(message, Remedy.SET_ASIDE, unbilled=True)
        if attempt.stop.event.is_set():
            raise failures.stopped(attempt.stop, unbilled=True)
        with ExitStack() as held:
            process, out, err = self._start(held, [program, *arguments], variables)
            spoke = last = False
            for line in http.lines(_output(process, out)):
                with suppress(*MALFORMED):  # Notices share this stream, and each event stands alone.
                    last, spoke = self.take(http.parse(line)), True
                if last:
                    break
            with suppress(subprocess.TimeoutExpired):
                process.wait(EXIT_SECONDS)
            if spoke or process.returncode <= 0 or attempt.stop.event.is_set():
                return self.conclude()
            said = os.pread(err.fileno(), STDERR_BYTES, 0).decode(errors="replace").strip()
        # Both programs print an event before they send a request.
        message = f"{name} ended with code {process.returncode}. Check its version and its login."
        raise CallFailed(f"{message} It said: {said}", Remedy.SET_ASIDE, unbilled=True)
