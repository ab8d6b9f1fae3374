"""The free work that a planner may ask of a worker."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from models.frozen import Json
from worker.stop import Stop

# Each module has a `TOOL`. They are imported on first use.
MODULES = {"python": "worker.tools.sandbox.python", "lean": "worker.tools.lean.tool"}


@dataclass(frozen=True)
class Tool:
    # Why this machine cannot run it, with the cure; None if it can. Asked often, so cache a slow probe.
    missing: Callable[[], str | None]
    run: Callable[[Json, Stop], Json]
    # When no worker has it, run it on any worker, where it reports that it could not check anything.
    optional: bool = False


def tool(name: str) -> Tool:
    found: Tool = import_module(MODULES[name]).TOOL
    return found
