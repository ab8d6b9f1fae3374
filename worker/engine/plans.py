"""A run's spec, planner and channels, kept in memory so that a job costs no reading of them."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from models.jobs import READ_CHANNEL, REVIEW_CHANNEL, TOOL_CHANNEL
from models.spec import ModelSpec, RunSpec
from models.store import lists, runs
from models.store.database import Tx
from models.store.rows import RunRow
from worker.kinds import planner_for
from worker.planning.contract import Planner
from worker.tools import FILLER, MODULES, ON_A_CORE, tool

KEPT_PLANS = 256  # More than are ever active at once; an evicted plan is only read again.
CORES_ABILITY = "cores "  # A worker lists it among its abilities, with their number.
CORE_CHANNELS = frozenset(TOOL_CHANNEL + name for name in ON_A_CORE)
FILLER_CHANNEL = TOOL_CHANNEL + FILLER


@dataclass(frozen=True)
class Channel:
    """The jobs of one run that need the same things of a worker."""

    name: str
    needs: frozenset[str] = frozenset()  # Each is "variable NAME", "program NAME" or "tool NAME".
    optional: bool = False  # Any worker will do if none meets the needs.
    model: ModelSpec | None = None


def model_channel(model: ModelSpec) -> Channel:
    needs = {f"variable {name}" for name in (model.key_env, model.base_url_env) if name}
    if model.program:
        needs.add(f"program {model.program}")
    return Channel(model.alias, frozenset(needs), model=model)


class Plan:
    """A run's spec, with the planner and the channels that follow from it."""

    def __init__(self, spec: RunSpec, root: lists.RootId) -> None:
        self.spec = spec
        self.root = root  # The run whose keys its calls use.
        if lacking := sorted({*spec.tools} - {*MODULES}):
            raise runs.TooNew(f"It needs the tool {lacking[0]}, which this release lacks. {runs.UPGRADE}")

    @cached_property
    def planner(self) -> Planner:
        try:
            return planner_for(self.spec)
        except ValidationError:
            raise runs.TooNew(f"It has settings from a newer release. {runs.UPGRADE}") from None

    @cached_property
    def simulated(self) -> bool:
        return all(model.simulated for model in self.spec.models.values())

    @cached_property
    def patient(self) -> bool:
        return any(model.patience for model in self.spec.models.values())

    @cached_property
    def in_background(self) -> bool:
        """Whether its calls can be under way without a slot."""
        return any(model.api == "openai-responses" for model in self.spec.models.values())

    @cached_property
    def channels(self) -> list[Channel]:
        tools = [
            Channel(TOOL_CHANNEL + name, frozenset({f"tool {name}"}), tool(name).optional)
            for name in self.spec.tools
        ]
        reading = [Channel(READ_CHANNEL)] if self.patient else []
        return [Channel(REVIEW_CHANNEL), *reading, *tools, *map(model_channel, self.spec.models.values())]


class Plans:
    """The plans of active runs, each kept until its run is revised."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[int, Plan]] = {}
        self._lock = threading.Lock()

    def readable(
        self, tx: Tx, active: Iterable[RunRow], *, planning: bool = True
    ) -> tuple[dict[str, Plan], dict[str, str]]:
        """The plan of each run that this release can read, and why it cannot read the others; by run id.

        Without `planning`, no planner is loaded, and so a run may count as readable whose planner fails.
        """
        found, faults = {}, {}
        for run in active:
            try:
                plan = self.of(tx, run)
                _ = plan.channels, planning and plan.planner
                found[run.id] = plan
            except (runs.TooNew, ValueError, LookupError, ImportError) as error:
                faults[run.id] = (
                    str(error) if isinstance(error, runs.TooNew) else f"It cannot be read: {error!r}"
                )
        return found, faults

    def of(self, tx: Tx, run: RunRow) -> Plan:
        with self._lock:
            revision, plan = self._kept.pop(run.id, (-1, None))
            if plan is None or revision < run.revision:
                revision, plan = run.revision, Plan(runs.spec(tx, run.id), lists.root(run))
            self._kept[run.id] = revision, plan
            if len(self._kept) > KEPT_PLANS:
                del self._kept[next(iter(self._kept))]
            return plan
