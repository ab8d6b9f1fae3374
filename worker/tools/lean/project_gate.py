"""The gate for a project: whether its filled modules prove the theorems of the original's.

There are two builds, and neither sees the other's changed modules. The original's says what each statement
means. The filled one only yields declarations, which the checker replays on those that it has checked before.
"""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from worker.stop import Stop
from worker.tools.lean.building import Build, Overlay
from worker.tools.lean.judging import Judged, Upstream, judge, verdict_on_all
from worker.tools.lean.setup import Module
from worker.tools.lean.starting import Lean
from worker.tools.lean.verdict import FilledProject, LeanVerdict
from worker.tools.lean.workbench import Elaborated, elaborate, elaborate_filled

_SAVED = "ProofmillChecked"  # The root of the modules that the checker writes.


class _Gate:
    def __init__(self, asked: FilledProject, build: Build) -> None:
        self._asked, self._build = asked, build
        self._imported = {each for name in asked.judged for each in build.under(name)}
        needed = self._imported.union(asked.judged)
        # A module that imports a changed one must be built and checked again too.
        self._changed = build.above(asked.filled) & needed
        self.order = [name for name in build.order if name in self._changed or name in asked.judged]
        self._ended: dict[str, Future[None]] = {name: Future() for name in self.order}
        self._upstream: dict[str, Upstream] = {}
        self._filled = Overlay(build.folder / "filled", build.modules)
        self._saved = Overlay(build.folder / "checked", [_SAVED])
        self._lock = threading.Lock()

    def _copy(self, lean: Lean, original: Elaborated) -> Elaborated:
        """The module as the filled build has it."""
        with self._lock:
            for each in set(self._build.under(lean.module)) - self._filled.names:
                self._filled.link(each, self._build.overlay.folder)
        text = self._asked.filled.get(lean.module, self._build.source(lean.module))
        return elaborate_filled(replace(lean, folders=(self._filled.folder, *lean.folders)), text, original)

    def _judged(self, name: str) -> Judged:
        build, under = self._build, self._build.under(name)
        for each in filter(self._ended.__contains__, under):
            self._ended[each].result()
        lean, source = build.lean_for(name), build.source(name)
        save = name in self._changed and name in self._imported
        original = elaborate(
            lean, source, compiled=save or (name in self._imported and not build.is_built(name))
        )
        build.require_fresh([name], compiled=True)
        copy = self._copy(lean, original) if name in self._changed else original
        upstream = [self._upstream[each] for each in under if each in self._changed]
        checking = replace(lean, folders=(self._saved.folder, *lean.folders))
        judged, saved = judge(
            checking, source, original, copy, answers=self._asked.answers, upstream=upstream, save=save
        )
        if original.compiled:
            build.overlay.write(name, original.compiled)
        if save:
            home = f"{_SAVED}.M{self.order.index(name)}"
            for file, content in saved.items():
                self._saved.write(f"{home}.{file.removesuffix('.olean')}", {".olean": content})
            self._upstream[name] = Upstream(module=name, saved=home, declared=tuple(judged.lines))
            self._filled.write(name, copy.compiled)
        return replace(judged, must_prove=name in self._asked.judged)

    def judged(self, name: str) -> Judged:
        """Judges a module once those under it are done. Raises `Rejected`, also if one of those was."""
        try:
            judged = self._judged(name)
        except BaseException as error:
            self._ended[name].set_exception(error)
            raise
        self._ended[name].set_result(None)
        return judged


def check_project(asked: FilledProject, stop: Stop, modules: Sequence[Module]) -> LeanVerdict:
    """The gate's verdict on the judged modules. A filled one that none of them imports is not looked at.

    Raises `UserError` if this machine cannot run the gate.
    """
    setup = asked.setup
    with Build(Lean.of(setup.project, stop, setup.limits), modules, setup.cuts) as build:
        build.require_fresh(asked.judged, compiled=False)
        gate = _Gate(asked, build)
        jobs = [(build.modules[name].path, partial(gate.judged, name)) for name in gate.order]
        return build.lean.signed(verdict_on_all(jobs, stop))
