"""One folder for each member of `models.spec.Kind`. Its `planner.py` names its `PLANNER`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The reader of formulas runs inside this package, and starts sooner without them.
    from models.spec import Kind, RunSpec
    from worker.planning.contract import Planner


def _planner_class(kind: Kind) -> Callable[[RunSpec], Planner]:
    """Imported on first use, so that the embedded stack loads only what its run needs."""
    found: Callable[[RunSpec], Planner] = import_module(f"{__name__}.{kind}.planner").PLANNER
    return found


def preload() -> None:
    """For a worker that starts ahead of its runs. A first use may fall within the fleet's write turn."""
    from models.spec import Kind

    for kind in Kind:
        _planner_class(kind)


def planner_for(spec: RunSpec) -> Planner:
    return _planner_class(spec.kind)(spec)
