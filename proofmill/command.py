"""One `producer` command, run in a process of its own, and what it printed."""

import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from proofmill_launcher import python_command

Json = dict[str, Any]

USAGE = 2  # The exit code for wrong usage.
POLL_SECONDS = 0.1
WARNING = "Warning: "


class Error(Exception):
    """What went wrong, in the words of the `producer` command."""


class UsageError(Error):
    """A keyword that the function does not take, or a value that it cannot."""


class ProofmillWarning(UserWarning):
    """Something to know about a run, such as a setting that its model will not get, or why it paused."""


def _settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("PROOFMILL_")}


@dataclass(frozen=True)
class Workspace:
    """The folder and the settings that say which database is meant. A run keeps those that it began with."""

    folder: Path = field(default_factory=Path.cwd)
    settings: dict[str, str] = field(default_factory=_settings, repr=False)

    def environment(self) -> dict[str, str]:
        """A command's variables. Keys are as they are now, so that one can be corrected before a resume."""
        others = {name: value for name, value in os.environ.items() if not name.startswith("PROOFMILL_")}
        return others | self.settings | {"PYTHONIOENCODING": "utf-8"}


def _plain(value: object) -> object:
    """The stand-in for a value that JSON has no form of."""
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, range | set | frozenset):
        return sorted(value)
    if hasattr(value, "tolist"):  # A NumPy number or array.
        return value.tolist()
    raise UsageError(f"A {type(value).__name__} cannot be given here. Use text, a number, a path or a list.")


class Subprocess:
    """A running command. Its own session keeps the caller's Ctrl-C from it, and files take its output."""

    def __init__(
        self, workspace: Workspace, name: str, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> None:
        request = json.dumps({"command": name, "arguments": arguments, "keywords": keywords}, default=_plain)
        self._scratch = TemporaryDirectory(prefix="proofmill-client-")
        self._in, self._out, self._err = (Path(self._scratch.name, name) for name in ("in", "out", "err"))
        self._in.write_text(request, encoding="utf-8")
        with self._in.open("rb") as stdin, self._out.open("wb") as stdout, self._err.open("wb") as stderr:
            self._process = subprocess.Popen(
                python_command("producer.cli.keywords"),
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=workspace.folder,
                env=workspace.environment(),
                start_new_session=True,
            )

    def __enter__(self) -> "Subprocess":
        return self

    def __exit__(self, *_: object) -> None:
        """Ends it, if it was left early."""
        self._process.kill()
        self._process.wait()
        self._scratch.cleanup()

    def wait(self, timeout: float | None = None, *, echo: bool = False) -> bool:
        """Whether it ended in time. With `echo`, its progress is passed on to standard error."""
        began = time.monotonic()
        with self._err.open(encoding="utf-8", errors="replace") as progress:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(POLL_SECONDS)
                ended = self._process.returncode is not None
                if echo:
                    sys.stderr.write(progress.read())
                if ended or (timeout is not None and time.monotonic() - began > timeout):
                    return ended

    def outlast_interrupt(self) -> KeyboardInterrupt | None:
        """Waits for its end through a first interrupt, which it returns for the caller to raise."""
        interrupt = None
        while self._process.returncode is None:
            try:
                self.wait()
            except KeyboardInterrupt as caught:
                if interrupt:  # The user insists. A run is stored whole or not at all.
                    raise
                interrupt = caught
        return interrupt

    def objects(self) -> list[Json]:
        """The JSON lines that it printed. Its error is raised instead, and its warnings are passed on."""
        said = self._err.read_text(encoding="utf-8", errors="replace").splitlines()
        with self._out.open(encoding="utf-8") as lines:
            printed = [json.loads(line) for line in lines if line.endswith("\n")]
        code = self._process.returncode
        final = printed[-1] if printed else {}
        # The exit code of a run or of a verdict is no error.
        if code and not {"run", "state"} <= final.keys() and "accepted" not in final:
            last = said[-1].removeprefix("Error: ") if said else f"The command ended with code {code}."
            raise (UsageError if code == USAGE else Error)(final.get("error") or last)
        for line in said:
            if line.startswith(WARNING):
                warnings.warn(line.removeprefix(WARNING), ProofmillWarning, stacklevel=4)
        return printed


def ask(workspace: Workspace, name: str, /, *arguments: object, **keywords: object) -> list[Json]:
    """What a command that starts nothing prints."""
    with Subprocess(workspace, name, arguments, keywords) as command:
        command.wait()
        return command.objects()
