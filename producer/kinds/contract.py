"""The contract between the shared commands and each kind of run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from models.frozen import Json
from models.spec import Kind, RunSpec
from models.store.documents import Items
from models.store.imports import ImportedLane
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.exit_codes import Exit


@dataclass(frozen=True)
class Estimate:
    """What `--dry-run` prints. Pairs are the low and the high end."""

    calls: dict[str, tuple[int, int]]  # By role or arm.
    usd: tuple[Decimal, Decimal]
    reservations: Mapping[str, Decimal]  # By model, the most that one call reserves. It may be unbounded.
    notes: Sequence[str] = ()
    extra: Json = field(default_factory=dict)  # More fields for `--json`.
    waves: tuple[int, int] | None = None  # How many calls follow one another. None if all of them may.
    likely: Decimal | None = None  # Within `usd`. None if only the range is known.

    @property
    def dearest_call(self) -> Decimal:
        return max(self.reservations.values(), default=Decimal(0))


def dearest_by_model(reservations: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    return dict(sorted(reservations, key=lambda pair: pair[1]))


@dataclass(frozen=True)
class Draft:
    """A validated run that has not been stored yet."""

    title: str
    spec: RunSpec
    estimate: Estimate
    _: KW_ONLY
    items: Items = field(default_factory=dict)  # Long lists, which planners read one by one.
    material: Json = field(default_factory=dict)  # Bulk that only views need.
    pictures: Mapping[str, bytes] = field(default_factory=dict)  # The PNGs that its calls may send, by id.
    # Kept back for `from_reserve` calls, up to a fifth of the cap.
    reserve: Decimal = Decimal(0)
    winds_down: bool = False  # At the cap, fail the waiting jobs as unaffordable instead of pausing.
    warnings: Sequence[str] = ()  # About the input. They are printed before the run starts, or in a dry run.
    simulated: bool = False  # It takes over simulated replies, whatever its own models are.
    preview: str = ""  # What was taken from the user's documents, for a dry run to show.
    members: Sequence["Draft"] = ()  # Of a list.


@dataclass(frozen=True)
class Imported:
    """A run whose work was done elsewhere, before it is stored."""

    title: str
    spec: RunSpec
    items: Items
    lanes: Iterable[ImportedLane]  # Each is made as it is read.
    documents: Callable[[], Mapping[str, Json]]  # By name, once the lanes have been read.
    simulated: bool
    warnings: Sequence[str]


@dataclass(frozen=True)
class Revision:
    """A stored run as `resume` is to change it. None leaves that part as it is."""

    spec: RunSpec
    items: Items | None = None
    reserve: Decimal | None = None
    winds_down: bool | None = None
    members: Mapping[str, "Revision"] = field(default_factory=dict)  # Of a list, by id.
    title: str | None = None
    warnings: Sequence[str] = ()  # They are printed before the run goes on.


def _share_of_lanes(run: StoredRun) -> float:
    closed, total = run.lane_counts()
    return closed / (total or 1)


@dataclass(frozen=True)
class Hooks:
    """How one kind of run is shown. Every function must cope with a run that is only partly done.

    Pass text from users and models through `producer.text.terminal.plain` before it reaches a terminal.
    """

    fields: Callable[[StoredRun], Json]  # Added to the `--json` object.
    board: Callable[[StoredRun], RenderableType]  # The live view and `status`; at most 80 columns.
    closing: Callable[[StoredRun], RenderableType]  # What the user reads when the run stops.
    write: Callable[[StoredRun, Path], None]  # Fills the run's folder, except `ledger/` and the report.
    # Quickly writes those of its files that must be at hand while it goes on.
    keep_current: Callable[[StoredRun, Path], None] | None = None
    events: Callable[[StoredRun], list[str]] = lambda run: []  # Milestones so far; each is printed once.
    exit_code: Callable[[StoredRun], Exit] = lambda run: Exit.OK  # For a run that is done.
    share_done: Callable[[StoredRun], float] = _share_of_lanes  # From 0 to 1, for the time left.
    settled: Callable[[StoredRun], bool] = lambda run: False  # Whether a list's resume has nothing to add.
    preload: Callable[[], object] = lambda: None  # Imports what `write` loads late.
    # Updates what the run has stored, at no cost, and returns warnings. `resume` and `retry` start with it.
    before_resume: Callable[[StoredRun], Sequence[str]] = lambda run: ()
    # Applies those of its command module's `RESUME_OPTIONS` that the user gave, by parameter name.
    revise: Callable[[Context, StoredRun, dict[str, Any]], Revision] | None = None


def hooks_of(kind: Kind) -> Hooks:
    """The `HOOKS` of a kind's folder, imported on first use."""
    found: Hooks = import_module(f"producer.kinds.{kind}.hooks").HOOKS
    return found
