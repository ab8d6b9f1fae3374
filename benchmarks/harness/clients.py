"""The clients that do the same sweep side by side."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.harness.bench import ITEMS, ROOT, Bench, Command, Unsound
from benchmarks.harness.proofmill import MAX_TOKENS, producer, settled_tokens, sweep_words
from models.frozen import Json
from producer.kinds.sweep.options.choices import shipped

SCRIPTS = ROOT / "benchmarks" / "clients"
INSTALL_SECONDS = 900
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@dataclass(frozen=True)
class Record:
    """What a client's own files say after a run."""

    answers: int  # Scored.
    calls: int
    tokens: int


@dataclass(frozen=True)
class Proofmill:
    name: str
    broker: str  # Part of its command line.
    hide_redis: bool = False  # The stack then falls back on fakeredis.

    def start(self, bench: Bench, folder: Path, at_once: int, *, durable: bool = False) -> Command:
        """It has no other mode than the durable one."""
        env = {"PATH": str(bench.programs)} if self.hide_redis else None
        return producer(bench, folder, *sweep_words(at_once), env=env)

    def resume(self, bench: Bench, folder: Path, at_once: int) -> Command:
        return producer(bench, folder, "resume", "--json")

    def record(self, output: Json) -> Record:
        return Record(output["jobs"].get("done", 0), output["calls"], settled_tokens(output))


@cache
def _environment(name: str) -> Path:
    """The Python of a peer's own environment, which is brought in line with its pins."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "proofmill-benchmarks" / name
    if not (uv := shutil.which("uv")):
        raise Unsound("The peers are installed with uv. Put it on the path.")
    for words in (
        ("venv", "--allow-existing", "--python", sys.executable, folder),
        ("pip", "sync", "--python", folder, SCRIPTS / f"{name}.txt"),
    ):
        if subprocess.run([uv, "--quiet", *map(str, words)], timeout=INSTALL_SECONDS).returncode:
            raise Unsound(f"uv could not install {name} into {folder}.")
    return folder / "bin" / "python"


@dataclass(frozen=True)
class Script:
    """A file in benchmarks/clients/. It prints its record, and goes on where it stopped if run again."""

    name: str
    file: str
    pins: str | None = None

    def start(self, bench: Bench, folder: Path, at_once: int, *, durable: bool = False) -> Command:
        python = _environment(self.pins) if self.pins else sys.executable
        prompt = shipped()["prompts"]["numeric"]
        words = [python, SCRIPTS / self.file, bench.server.url, ITEMS, prompt, at_once, MAX_TOKENS]
        return Command(folder, [*words, "durable" if durable else "fast"], OFFLINE)

    def resume(self, bench: Bench, folder: Path, at_once: int) -> Command:
        return self.start(bench, folder, at_once, durable=True)

    def record(self, output: Json) -> Record:
        return Record(**output)


Client = Proofmill | Script

PROOFMILL = Proofmill("proofmill", "redis-server")
ON_FAKEREDIS = Proofmill("proofmill on fakeredis", "fake_redis", hide_redis=True)
BARE = Script("bare client", "bare.py")
PEERS = (
    Script("inspect-ai", "with_inspect.py", "inspect-ai"),
    Script("lm-eval", "with_lm_eval.py", "lm-eval"),
)
