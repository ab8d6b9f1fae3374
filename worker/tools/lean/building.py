"""Makes the modules of a project importable on this worker, from the sources that a run stores."""

import re
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Self

from models.errors import UserError
from worker.stop import Stop
from worker.tools.lean.module_names import imported, module_path, parts
from worker.tools.lean.setup import Module
from worker.tools.lean.sources import Span, blanked, code_of, for_lean
from worker.tools.lean.starting import COMPILED_PARTS, Files, Lean
from worker.tools.lean.workbench import compile_module

_HOLE = re.compile(r"\b(?:sorry|admit)\b")
_OPEN_ANSWER = re.compile(r"\banswer\s*\(\s*sorry\b")  # Lake's build may have `True` for it, and no hole.


class Overlay:
    """A folder of compiled modules. Lean takes a whole root, such as `Proj`, from the first that has it."""

    def __init__(self, folder: Path, modules: Iterable[str]) -> None:
        self.folder = folder
        self.names: set[str] = set()
        folder.mkdir()
        for name in modules:
            (folder / parts(name)[0]).mkdir(exist_ok=True)

    def _cleared(self, name: str) -> dict[str, Path]:
        paths = {suffix: self.folder / module_path(name, suffix) for suffix in COMPILED_PARTS}
        for path in paths.values():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # A link must not be written through.
        return paths

    def link(self, name: str, built: Path) -> None:
        for suffix, path in self._cleared(name).items():
            if (target := built / module_path(name, suffix)).exists():
                path.symlink_to(target)
        self.names.add(name)

    def write(self, name: str, compiled: Files) -> None:
        paths = self._cleared(name)
        for suffix, content in compiled.items():
            paths[suffix].write_bytes(content)
        self.names.add(name)


class Build:
    """The modules of a project, in a private folder that lasts until `close`. Threads may share it."""

    def __init__(self, lean: Lean, modules: Sequence[Module], cuts: Mapping[str, Sequence[Span]]) -> None:
        self.modules = {module.name: module for module in modules}
        self.lean = replace(lean, stored=frozenset(self.modules))
        self._cuts = dict(cuts)
        self._imports = {name: imported(self.source(name)) for name in self.modules}
        self._graph = {
            name: [each for each in names if each in self.modules] for name, names in self._imports.items()
        }
        try:
            self.order = tuple(TopologicalSorter(self._graph).static_order())
        except CycleError as error:
            cycle = " imports ".join(reversed(error.args[1]))
            raise UserError(f"{cycle}. Remove one of those imports.") from None
        self._built: set[str] | None = None
        self._fresh: set[str] = set()  # Of the libraries' modules.
        self._lock = threading.RLock()
        self._compiling = {name: threading.Lock() for name in self.modules}
        self._scratch = tempfile.TemporaryDirectory(prefix="proofmill-lean-")
        self.folder = Path(self._scratch.name).resolve()
        self.overlay = Overlay(self.folder / "original", self.modules)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._scratch.cleanup()

    def source(self, name: str) -> str:
        """A module as Lean is given it."""
        return blanked(for_lean(self.modules[name].raw), self._cuts.get(name, ()))

    def under(self, name: str) -> list[str]:
        """The project's modules that one imports, directly or not. Each comes after its own imports."""
        found, waiting = set[str](), [name]
        while waiting:
            new = set(self._graph[waiting.pop()]) - found
            found |= new
            waiting += new
        return [each for each in self.order if each in found]

    def above(self, names: Iterable[str]) -> set[str]:
        """These modules, and all that import one of them, directly or not."""
        found = set(names)
        for name in self.order:
            if not found.isdisjoint(self._graph[name]):
                found.add(name)
        return found

    def cut(self, name: str, spans: Iterable[Span]) -> None:
        """Blanks these spans of a module too. What imports it is compiled again when it is next needed."""
        if not (added := tuple(spans)):
            return
        with self._lock:
            self._cuts[name] = (*self._cuts.get(name, ()), *added)
            stale = self.above([name])
            self.overlay.names -= stale
            if self._built:
                self._built -= stale

    def _has_build(self, module: Module) -> bool:
        """Whether this worker's project has that very source, and some build of it."""
        project, built = self.lean.toolchain.project, self.lean.toolchain.own_build
        if not project or not built or self._cuts.get(module.name) or _OPEN_ANSWER.search(module.raw):
            return False
        with suppress(OSError):
            same = (project / module.path).read_bytes() == module.raw.encode()
            return same and (built / module_path(module.name, ".olean")).exists()
        return False

    def _drop_stale(self, names: list[str], built: set[str]) -> None:
        """Halves the modules until Lake has shown which are out of date."""
        if not (names := [name for name in names if name in built]):
            return
        if self.lean.toolchain.is_fresh(names):
            self._fresh.update(each for name in names for each in self._imports[name])
        elif len(names) == 1:
            built -= self.above(names)
        else:
            self._drop_stale(names[: len(names) // 2], built)
            self._drop_stale(names[len(names) // 2 :], built)

    def is_built(self, name: str) -> bool:
        """Whether this worker's project has a fresh build of that very source, and of all under it."""
        with self._lock:
            if self._built is None:
                lacking = (each for each, module in self.modules.items() if not self._has_build(module))
                built = set(self.modules) - self.above(lacking)
                self._drop_stale(list(self.order), built)
                self._built = built
            return name in self._built

    def may_have_holes(self, name: str) -> bool:
        built = self.lean.toolchain.own_build
        if not built or not self.is_built(name) or _HOLE.search(code_of(self.source(name))):
            return True
        paths = (
            built / module_path(name, suffix) for suffix in (".olean", ".olean.server", ".olean.private")
        )
        return any(b"sorryAx" in path.read_bytes() for path in paths if path.exists())

    def _libraries_under(self, name: str) -> set[str]:
        return {each for module in (*self.under(name), name) for each in self._imports[module]} - set(
            self.modules
        )

    def require_fresh(self, names: Iterable[str], *, compiled: bool) -> None:
        """Raises `UserError` if a library under these modules is out of date. See `Toolchain`."""
        with self._lock:
            unknown = {each for name in names for each in self._libraries_under(name)} - self._fresh
            if self.lean.toolchain.require_fresh(sorted(unknown), compiled=compiled):
                self._fresh |= unknown

    def _lean(self, name: str, stop: Stop | None) -> Lean:
        return replace(
            self.lean,
            stop=stop or self.lean.stop,
            module=name,
            given_options=self.modules[name].options,
            folders=(self.overlay.folder, *self.lean.folders),
            beneath=frozenset(self._libraries_under(name)),
        )

    def lean_for(self, name: str, stop: Stop | None = None) -> Lean:
        """A Lean that reads a text as that module. A job that shares the build gives its own `stop`.

        Raises `Rejected` if a module under it does not compile, and `UserError` if a library is out of date.
        """
        under, folder = self.under(name), self.lean.toolchain.own_build
        built = set(filter(self.is_built, under))
        self.require_fresh([name], compiled=False)
        for each in under:
            with self._compiling[each]:
                if each in self.overlay.names:
                    continue
                if folder and each in built:
                    self.overlay.link(each, folder)
                else:
                    compiled = compile_module(
                        self._lean(each, stop), self.source(each), self.modules[each].path
                    )
                    self.overlay.write(each, compiled)
        return self._lean(name, stop)
