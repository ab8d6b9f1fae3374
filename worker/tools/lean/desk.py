"""Gives a request its file, and a running Lean with that file's imports. No two runs share one."""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache

from models.errors import UserError
from worker.stop import Stop
from worker.tools.lean.building import Build
from worker.tools.lean.running import Failed, Lost, RunningLean
from worker.tools.lean.setup import LeanFile, Module, Setup
from worker.tools.lean.sources import header
from worker.tools.lean.starting import Files, Lean, Rejected
from worker.tools.lean.verdict import LeanFault
from worker.tools.sandbox import runner
from worker.tools.sandbox.runner import Ended
from worker.tools.sandbox.slots import Slot

MAX_WORKSPACES = 16

Modules = Callable[[], Sequence[Module]]


class Workspace:
    """What a run has had compiled on this machine. It is deleted once no request and no Lean has it."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._lock = threading.Lock()
        self._build: Build | None = None
        self._challenge: Files = {}
        self._stack = ExitStack()
        weakref.finalize(self, self._stack.close)

    def lean(self, stop: Stop) -> Lean:
        return Lean.of(self.setup.project, stop, self.setup.limits)

    def build(self, modules: Modules) -> Build:
        with self._lock:
            if self._build is None:
                self._build = self._stack.enter_context(Build(self.lean(Stop()), modules(), self.setup.cuts))
            return self._build

    def desk(self, file: LeanFile, modules: Modules, stop: Stop) -> "Desk":
        """Compiles what the file imports, if that is still to do. Raises `Rejected`."""
        lean, source = self.lean(stop), file.source
        if file.module is not None:
            build = self.build(modules)
            lean, source = build.lean_for(file.module, stop), build.source(file.module)
        with self._lock:
            if self.setup.challenge and not self._challenge:
                self._challenge = lean.compile("Challenge", self.setup.challenge, {}, LeanFault.CHALLENGE)
        lean.toolchain.executable("workbench")  # Building it takes no slot.
        return Desk(lean, source, self._challenge, (self, file.module is None, header(source)))

    def end(self) -> None:
        """Ends its idle Leans."""
        runner.SLOTS.end_idle(lambda slot: isinstance(slot.key, tuple) and slot.key[0] is self)


_LOCK = threading.Lock()


@lru_cache(MAX_WORKSPACES)
def _workspace(run_id: Hashable, setup: str) -> Workspace:
    return Workspace(Setup.model_validate_json(setup))


def workspace(run_id: Hashable, setup: Setup) -> Workspace:
    with _LOCK:
        return _workspace(run_id, setup.model_dump_json())


@dataclass
class Desk:
    """One file, with the means to work in it."""

    lean: Lean
    source: str
    imports: Files
    key: Hashable  # Equal for files that one Lean can serve.
    _slot: Slot | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Holds a slot, in which a Lean that is still fit stays on."""
        with runner.SLOTS.taken(self.lean.stop, self.key) as self._slot:
            try:
                yield
            finally:
                self._clear()

    def _clear(self) -> None:
        if self._slot and isinstance(self._slot.tenant, RunningLean) and not self._slot.tenant.is_fit():
            self._slot.vacate()

    def running(self) -> RunningLean:
        """A fit Lean, started afresh if need be. Raises `Failed` if the header cannot be imported."""
        self._clear()
        if self._slot is None or self.lean.stop.event.is_set():
            raise UserError("Lean was stopped.")
        found = self._slot.tenant
        self._slot.tenant = running = found if isinstance(found, RunningLean) else self._start()
        running.stop = self.lean.stop
        return running

    def _start(self) -> RunningLean:
        try:
            running = RunningLean(self.lean, header(self.source), self.imports)
        except Failed as failed:
            self.lean.require_fresh_build(self.source, Ended(stderr=str(failed)))
            if "unknown module prefix" not in str(failed):
                raise
            first = str(failed).partition("\n")[0]  # Lean goes on to list the sandbox's folders.
            raise Failed(
                f"{first}.\nName a Lake project in which it is built, with --lean-project."
            ) from None
        try:
            self.lean.require_fresh_build(self.source, Ended(products={"": b""}))
        except BaseException:
            running.close()
            raise
        return running

    def at(self, place: int) -> tuple[RunningLean, int]:
        """A fit Lean, and its state after the file up to there."""
        try:
            running = self.running()
            return running, running.state_at(self.lean, self.source, place)
        except Lost as lost:
            raise UserError(lost.in_a_file) from None
        except Failed as failed:
            raise UserError(f"The file does not compile on this worker: {failed}") from None


@contextmanager
def desk_for(space: Workspace, file: LeanFile, modules: Modules, stop: Stop) -> Iterator[Desk]:
    """The desk, taken, for a file whose imports are known to compile."""
    try:
        desk = space.desk(file, modules, stop)
    except Rejected as rejected:
        raise UserError(rejected.verdict.complaint) from None
    with desk.taken():
        yield desk
