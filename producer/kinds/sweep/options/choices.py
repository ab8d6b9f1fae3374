"""What the user asks for, from flags or from a batch file, validated once."""

import os
import shlex
from functools import cache
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from models.errors import UserError
from models.frozen import Frozen, Json
from models.resources import CONFIGS
from models.textfile import read_toml
from producer.inputs import hub
from worker.kinds.sweep.design import Select, StopRule, Ties

COUNTDOWN_SIZES = {"countdown5": 5, "countdown6": 6, "countdown7": 7}
SUITES = (*COUNTDOWN_SIZES, "gsm8k", "math500", "custom")
MAX_ITEMS = 100_000  # The producer holds them all while it drafts the run, and again for the analysis.
MAX_SWEEPS = 200  # Each loads its suite before the run starts.
MAX_SHOTS = 100
DEFAULT_TIER = "long"
USUAL_TEMPERATURE = 0.7
_FILE_OPTIONS = (
    *("data", "hf_config", "hf_split", "columns", "key_is", "shuffle"),
    *("answers", "grader", "judge"),
)


@cache
def shipped() -> Json:
    return read_toml(CONFIGS / "sweep.toml", "shipped table")


def listed(value: Any) -> list[str]:
    """`a,b`, or a list of such texts, as one flat list with no repeats."""
    entries = value if isinstance(value, list | tuple) else [value]
    parts = (part.strip() for entry in entries for part in str(entry).split(","))
    return list(dict.fromkeys(filter(None, parts)))


Listed = BeforeValidator(listed)


class SweepOptions(Frozen):
    """The options of one sweep. Each field is the flag of that name."""

    name: str | None = None  # Only in a batch file: the flag of that name is the run's.
    model: str | None = None
    suite: str
    seed: int = 0
    n: int | None = Field(default=None, ge=1, le=MAX_ITEMS)
    repeats: PositiveInt = 1
    arms: Annotated[tuple[str, ...], Listed] = ()
    ladder: Annotated[tuple[PositiveInt, ...], Listed] = ()
    stop: StopRule = StopRule.STREAK
    ties: Ties = Ties.WRONG
    select: Select | None = None
    independent: bool = False
    temperature: float = Field(default=USUAL_TEMPERATURE, ge=0, le=2)
    top_p: float | None = Field(default=None, gt=0, le=1)
    top_k: PositiveInt | None = None
    system: str | None = None
    few_shot: Path | None = None
    shots: int | None = Field(default=None, ge=1, le=MAX_SHOTS)
    tier: str | None = None
    max_tokens: PositiveInt | None = None
    adaptive_cap: bool = False
    data: Path | None = None
    hf_config: str | None = None
    hf_split: str | None = None
    key_is: Literal["letter", "text", "index0", "index1"] | None = None
    shuffle: bool | None = None
    levels: Annotated[tuple[Annotated[int, Field(ge=1, le=5)], ...], Listed] = ()
    columns: Annotated[tuple[str, ...], Listed] = ()
    prompt: Path | None = None
    answers: Literal["numeric", "latex", "exact", "choice"] | None = None
    grader: str | None = None
    judge: str | None = None
    scorer: str | None = None


def command_words(command: str, folder: Path) -> list[str]:
    """A command's words. Files are given their full path, since a worker runs in another folder."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UserError(f"The command {command!r} cannot be read: {error}. Check its quotes.") from None
    if not words:
        raise UserError("The command is empty. Name a program, such as 'python grade.py'.")
    return [str((folder / word).absolute()) if os.path.isfile(folder / word) else word for word in words]  # noqa: PTH113


def _expand(options: Json, source: str) -> list[SweepOptions]:
    """A sweep for each model, suite and seed. An option that only some of the suites take goes to those."""
    suites = [suite.lower() for suite in listed(options.get("suite", "custom" if "data" in options else ""))]
    if not suites or not {*suites} <= {*SUITES}:
        fault = next(
            (f"Unknown suite {name!r}" for name in suites if name not in SUITES), "No suite is named"
        )
        raise UserError(f"{fault}. Use --suite with one of: {', '.join(SUITES)}.")
    from_files = [suite for suite in suites if suite not in COUNTDOWN_SIZES]
    if not from_files and (idle := [name for name in _FILE_OPTIONS if name in options]):
        raise UserError(
            f"Countdown makes and checks its own puzzles. Leave out --{idle[0].replace('_', '-')}."
        )
    if "data" in options and len(from_files) > 1:
        raise UserError("--data is the file of one suite. For several, use a --batch file.")
    if "levels" in options and "math500" not in suites:
        raise UserError("Only math500 has levels. Leave out --levels.")
    models: list[str | None] = [*listed(options.get("model", ""))] or [None]
    seeds = listed(options.get("seed", 0))
    if not 1 <= len(models) * len(suites) * len(seeds) <= MAX_SWEEPS:
        raise UserError(f"A batch holds 1 to {MAX_SWEEPS} sweeps. Check the models, suites and seeds.")
    return [
        SweepOptions.from_user(options | {"model": model, "suite": suite, "seed": seed}, source)
        for suite, seed, model in product(suites, seeds, models)
    ]


def _from_file(table: Any, path: Path) -> Json:
    """The options in a table of a batch file. Its paths start from the file's own folder."""
    if not isinstance(table, dict):
        raise UserError(f"{path}: `sweep` must be a list of tables. Start each with [[sweep]].")
    options = {name.lower().replace("-", "_"): value for name, value in table.items()}
    for name in options.keys() & {"data", "prompt", "few_shot"}:
        if not str(options[name]).startswith(hub.PREFIX):
            options[name] = path.parent / Path(str(options[name])).expanduser()
    if os.path.isfile(system := path.parent / str(options.get("system", ""))):  # noqa: PTH113
        options["system"] = str(system)
    for name in options.keys() & {"stop", "ties", "select", "tier", "answers", "key_is"}:
        options[name] = str(options[name]).lower()
    for name in options.keys() & {"grader", "scorer"}:
        options[name] = shlex.join(command_words(str(options[name]), path.parent))
    return options


def gather(flags: Json, batch: Path | None) -> list[SweepOptions]:
    """The sweeps asked for. Flags win over a file's `[[sweep]]` tables, and those over its top level."""
    if batch is None:
        return _expand(flags, "Sweep options")
    shared = _from_file(read_toml(batch, "batch file"), batch)
    tables = shared.pop("sweep", None) or [{}]
    return [
        each
        for table in (tables if isinstance(tables, list) else [tables])
        for each in _expand(shared | _from_file(table, batch) | flags, str(batch))
    ]
