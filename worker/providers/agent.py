"""Runs an agent CLI: in an empty folder, with few variables, and never beyond the worker's own life."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from models.exchange import Reply
from models.settings import PREFIX
from worker.providers import failures, http
from worker.providers.base import Attempt, CallFailed, Remedy
from worker.providers.response import READ_BYTES
from worker.providers.transcript import MALFORMED, Transcript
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


def inherit(attempt: Attempt, *names: str) -> dict[str, str]:
    return {name: attempt.environment[name] for name in names if name in attempt.environment}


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


class Agent(Transcript):
    """Its dollars are always an estimate: a subscription has no bill for each call."""

    def reply(self) -> Reply:
        return super().reply().model_copy(update={"estimated": True})

    def _execute(
        self, command: list[str], variables: Mapping[str, str], out: IO[bytes], err: IO[bytes]
    ) -> int:
        """Files stand in for pipes, which a stray child could hold open for ever."""
        attempt = self.attempt
        with (
            tempfile.TemporaryDirectory(prefix="proofmill-agent-", ignore_cleanup_errors=True) as folder,
            tempfile.TemporaryFile() as prompt,
            _process_group(attempt.stop) as group,
        ):
            prompt.write("\n\n".join(message.content for message in attempt.request.messages).encode())
            prompt.seek(0)
            env = inherit(attempt, *INHERITED) | dict(variables)
            try:
                process = subprocess.Popen(
                    command, stdin=prompt, stdout=out, stderr=err, cwd=folder, env=env, process_group=group
                )
            except OSError as error:
                raise CallFailed(
                    f"Cannot start {command[0]}: {error.strerror}.", Remedy.PAUSE, unbilled=True
                ) from None
            return process.wait()

    def run(self, arguments: list[str], variables: Mapping[str, str]) -> Reply:
        attempt, name = self.attempt, self.attempt.model.program or ""
        program = shutil.which(name, path=attempt.environment.get("PATH"))
        if not program:
            raise CallFailed(f"{name} is not on this worker's path. Install it.", Remedy.PAUSE, unbilled=True)
        if attempt.stop.event.is_set():
            raise failures.stopped(attempt.stop, unbilled=True)
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            code = self._execute([str(Path(program).absolute()), *arguments], variables, out, err)
            out.seek(0)
            spoke = False
            for line in http.lines(iter(partial(out.read, READ_BYTES), b"")):
                with suppress(*MALFORMED):  # Notices share this stream, and each event stands alone.
                    self.take(http.parse(line))
                    spoke = True
            if spoke or code <= 0 or attempt.stop.event.is_set():
                return self.conclude()
            err.seek(0)
            said = err.read(STDERR_BYTES).decode(errors="replace").strip()
        raise CallFailed(
            f"{name} ended with code {code}. Check its version and its login. It said: {said}", Remedy.PAUSE
        )
