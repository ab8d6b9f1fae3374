"""What this worker has: keys, addresses, programs and tools."""

import logging
import shutil
from collections import ChainMap
from collections.abc import Callable, Mapping

from models.store.lists import RootId
from worker.tools import tool

log = logging.getLogger(__name__)


class Abilities:
    """The keys, addresses, programs and tools that this worker has for each run, or list of runs."""

    def __init__(self, environment: Mapping[str, str], on_demand: Mapping[str, Callable[[], str]]) -> None:
        """`on_demand` supplies a variable the first time that a run needs it, say by starting a server."""
        self._environment = dict(environment)
        self._on_demand = on_demand
        self._lent: dict[str, dict[str, str]] = {}
        self._reported: set[str] = set()

    def lend(self, run_id: str, variables: Mapping[str, str]) -> None:
        """On the embedded stack, each run spends the keys of the producer that started it."""
        self._lent[run_id] = dict(variables)

    @property
    def lenders(self) -> list[str]:
        """The runs whose producers have lent their keys. An attachment with no run lends none."""
        return list(filter(None, [*self._lent]))

    def has_borrowed(self, root: RootId) -> bool:
        return root in self._lent

    def environment(self, root: RootId) -> Mapping[str, str]:
        return ChainMap(self._lent.get(root, {}), self._environment)

    def meets(self, root: RootId, need: str) -> bool:
        """Whether it has what a run needs. One that cannot be looked into is unmet, and stalls no other."""
        try:
            return self._look_into(root, need)
        except Exception as error:
            if need not in self._reported:
                self._reported.add(need)
                log.error("This worker cannot offer the %s: %r", need, error)
            return False

    def _look_into(self, root: RootId, need: str) -> bool:
        kind, _, name = need.partition(" ")
        if kind == "tool":
            return tool(name).missing() is None
        if kind == "program":
            return shutil.which(name) is not None
        if name not in self._environment and name in self._on_demand:
            self._environment[name] = self._on_demand[name]()
        return bool(self.environment(root).get(name, "").strip())
