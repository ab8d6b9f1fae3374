"""The free work that a planner may ask of a worker."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from models.frozen import Json
from worker.stop import Stop

if TYPE_CHECKING:
    from worker.tools.errands import Means

# Each module has a `TOOL`. They are imported on first use.
MODULES = {
    "library": "worker.tools.library.tool",
    "literature": "worker.tools.literature.tool",
    "python": "worker.tools.sandbox.python",
    "lean": "worker.tools.lean.tool",
    "latex": "worker.tools.latex",
    "candidate": "worker.tools.optimize.tool",
    "rerun": "worker.tools.optimize.tool",
}
# A job of these keeps a core busy, so it waits in SQL until some worker has one free.
ON_A_CORE = ("candidate", "rerun")
FILLER = "rerun"  # Its jobs get only the cores that no other job wants.


@dataclass(frozen=True)
class Tool:
    # Why this machine cannot run it, with the cure; None if it can. Asked often, so cache a slow probe.
    missing: Callable[[], str | None]
    run: Callable[[Json, Stop], Json]
    # When no worker has it, run it on any worker, where it reports that it could not check anything.
    optional: bool = False


@dataclass(frozen=True)
class Consultation:
    """A tool that answers from the lists that its run stores, which it gets by their source."""

    missing: Callable[[], str | None]
    answer: Callable[[Json, Callable[[str], Iterable[Json]]], Json]
    optional: bool = False


@dataclass(frozen=True)
class Errand:
    """A tool that asks services which the whole fleet shares. It raises `Later` to wait for its turn."""

    missing: Callable[[], str | None]
    run: Callable[[Json, "Means"], Json]
    optional: bool = False


def tool(name: str) -> Tool | Consultation | Errand:
    found: Tool | Consultation | Errand = import_module(MODULES[name]).TOOL
    return found
