"""The stack's broker: Redis or Valkey if installed, else fakeredis. It listens only on a Unix socket."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from models.errors import UserError
from proofmill_launcher import python_command

START_SECONDS = 60
POLL_SECONDS = 0.005
# Ends the broker when standard input closes, which it does however the stack dies.
_DIE_WITH_STACK = 'folder=$1; shift; "$@" & read _; kill -9 $!; wait; rm -rf "$folder"'


def last_words(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]


def _command(path: Path) -> list[str]:
    if server := shutil.which("redis-server") or shutil.which("valkey-server"):
        return [server, "--port", "0", "--unixsocket", str(path), "--save", "", "--loglevel", "warning"]
    return python_command("producer.stack.fake_redis", str(path))


class Broker:
    def __init__(self, folder: Path) -> None:
        """Starts it in `folder`, which is removed when it ends."""
        self.folder = folder
        self._path = folder / "broker"
        self._log = folder / "log"
        self._keeper = self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        command = ["/bin/sh", "-c", _DIE_WITH_STACK, "sh", str(self.folder), *_command(self._path)]
        with self._log.open("wb") as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={"PATH": os.defpath},
            )

    def _answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return not probe.connect_ex(str(self._path))

    def wait_until_up(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if time.monotonic() > deadline:
                raise UserError(
                    f"The broker {_command(self._path)[0]} did not start: {last_words(self._log)}"
                )
            time.sleep(POLL_SECONDS)

    def revive(self) -> None:
        """Starts another if it has died. It held nothing that the dispatcher does not send again."""
        if not self._answers():
            self._keeper.kill()
            self._keeper.communicate()
            self._path.unlink(missing_ok=True)
            self._keeper = self._start()
            self.wait_until_up()

    def stop(self) -> None:
        self._keeper.communicate()
