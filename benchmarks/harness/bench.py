"""What every row works with: the server, the questions, fresh folders and a record of costs."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness.processes import Meter
from benchmarks.harness.server import Pace, Server, Traffic
from models.frozen import Json

ROOT = Path(__file__).parents[2]
ITEMS = "items.jsonl"
COMMAND_SECONDS = 1800  # No command may take longer.
POLL_SECONDS = 0.005
# All that a client sees of our environment, so that no key, proxy or setting of the user's reaches it.
INHERITED = ("PATH", "LANG", "TMPDIR")

Words = Sequence[object]


class Unsound(Exception):
    """The work was not done as the row describes it, so its figures would mean nothing."""


def require_equal(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Unsound(f"{what}: {found}, where there should be {wanted}")


class Command:
    """Starts at once, in `folder`, which is also its home."""

    def __init__(self, folder: Path, words: Words, env: Mapping[str, str]) -> None:
        self._name = " ".join(Path(str(word)).name for word in words[:2])
        self._logs = Path(tempfile.mkdtemp(prefix="output-", dir=folder))
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        with (self._logs / "out").open("wb") as out, (self._logs / "err").open("wb") as err:
            self.process = subprocess.Popen(
                list(map(str, words)),
                cwd=folder,
                env={**inherited, "HOME": str(folder), **env},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    @property
    def _errors(self) -> str:
        return (self._logs / "err").read_text(errors="replace")

    def has_logged(self, text: str) -> bool:
        return text in self._errors

    def _failure(self, what: str) -> Unsound:
        return Unsound(f"`{self._name}` {what}. Its last words: {self._errors[-1000:].strip()}")

    def _poll(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + COMMAND_SECONDS
        while not condition() and self.process.poll() is None:
            if time.monotonic() > deadline:
                raise self._failure(f"took over {COMMAND_SECONDS} s")
            time.sleep(POLL_SECONDS)

    def run_until(self, condition: Callable[[], object]) -> None:
        self._poll(condition)
        if not condition():
            raise self._failure("ended too soon")

    def output(self, codes: Sequence[int] = (0,)) -> str:
        """Waits for its end."""
        self._poll(lambda: False)
        if self.process.returncode not in codes:
            raise self._failure(f"ended with code {self.process.returncode}")
        return (self._logs / "out").read_text()

    def finish(self, codes: Sequence[int] = (0,)) -> Json:
        """The JSON object on the last line of its output."""
        result: Json = json.loads(self.output(codes).splitlines()[-1])
        return result


@dataclass(frozen=True)
class Measured:
    label: str
    traffic: Traffic
    meter: Meter


@dataclass(frozen=True)
class Cost:
    """Of one measurement, from the start of its command to the end."""

    label: str
    calls: int
    most_at_once: int
    seconds: float
    first_request_seconds: float
    after_last_reply_seconds: float
    cpu_seconds: float
    peak_megabytes: float
    server_cpu_seconds: float


@dataclass(frozen=True)
class Figure:
    label: str
    value: float
    form: str  # How the value and its limit are written, such as "{:.2f} s".
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        """None if it has no target."""
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


@dataclass(eq=False)
class Bench:
    problems: Sequence[tuple[str, str]]  # Questions with their answers.
    scale: float
    repeats: int
    scratch: Path
    checkout: Path = ROOT  # The proofmill that is measured, installed in its `.venv`.
    table: Path | None = None  # Problems for a list.
    papers: Path | None = None  # A folder for a library.
    server: Server = field(default_factory=Server)
    costs: list[Cost] = field(default_factory=list)

    @property
    def programs(self) -> Path:
        return self.checkout / ".venv" / "bin"

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))

    def folder(self, items: int = 0) -> Path:
        """A new one, with that many questions. Each is numbered, so no cache can answer one from another."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        with (folder / ITEMS).open("w") as file:
            for number, (question, answer) in enumerate(islice(cycle(self.problems), items), 1):
                print(json.dumps({"question": f"{number}. {question}", "answer": answer}), file=file)
        return folder

    @contextmanager
    def measure(self, label: str, pace: Pace) -> Iterator[Measured]:
        traffic, server_cpu = self.server.begin(pace), self.server.cpu()
        with Meter() as meter:
            yield Measured(label, traffic, meter)
        if not traffic.calls:
            raise Unsound(f"{label}: no call reached the server")
        first = traffic.calls[0].arrived - meter.started
        self.costs.append(
            Cost(
                label,
                calls=len(traffic.calls),
                most_at_once=traffic.most_at_once,
                seconds=meter.seconds,
                first_request_seconds=first,
                after_last_reply_seconds=meter.seconds - first - traffic.span,
                cpu_seconds=meter.cpu,
                peak_megabytes=meter.peak_megabytes,
                server_cpu_seconds=self.server.cpu() - server_cpu,
            )
        )
