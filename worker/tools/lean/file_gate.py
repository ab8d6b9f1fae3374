"""The gate for an ordinary file: whether a filled copy proves the theorems of its original.

Each file is elaborated in its own sandbox, and the checker judges their declarations in a third.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from worker.stop import Stop
from worker.tools.lean.building import Build
from worker.tools.lean.judging import Judged, judge, verdict_on, verdict_on_all
from worker.tools.lean.setup import Module, Setup
from worker.tools.lean.sources import for_lean
from worker.tools.lean.starting import CHALLENGE, Lean, Rejected
from worker.tools.lean.verdict import FilledFile, LeanFault, LeanVerdict
from worker.tools.lean.workbench import elaborate, elaborate_filled


def _judged(lean: Lean, original: str, filled: str, *, answers: bool) -> Judged:
    # The filled text is never blanked, since the verdict must be about all that Lean would read of it.
    source = for_lean(original)
    first = elaborate(lean, source)
    copy = first if filled == original else elaborate_filled(lean, filled, first)
    return judge(lean, source, first, copy, answers=answers)[0]


@contextmanager
def _surrounded(lean: Lean, asked: FilledFile, modules: Sequence[Module]) -> Iterator[Lean]:
    """A Lean that can import what the file does."""
    if asked.module is not None:
        with Build(lean, modules, asked.setup.cuts) as build:
            yield build.lean_for(asked.module)
            build.require_fresh([asked.module], compiled=True)
    elif asked.setup.challenge:
        with TemporaryDirectory(prefix="proofmill-lean-") as folder:
            for name, content in lean.compile(
                CHALLENGE, asked.setup.challenge, {}, LeanFault.CHALLENGE
            ).items():
                Path(folder, name).write_bytes(content)
            yield replace(lean, folders=(Path(folder).resolve(),))
    else:
        yield lean


def check_file(asked: FilledFile, stop: Stop, modules: Sequence[Module] = ()) -> LeanVerdict:
    """The gate's verdict on a filled file. `modules` are the run's, if the file is one of them.

    Raises `UserError` if this machine cannot run the gate.
    """
    lean = Lean.of(asked.setup.project, stop, asked.setup.limits)
    try:
        with _surrounded(lean, asked, modules) as lean:
            return lean.signed(
                verdict_on([_judged(lean, asked.original, asked.filled, answers=asked.answers)])
            )
    except Rejected as rejected:
        return lean.signed(rejected.verdict)


def check_files(
    texts: Mapping[str, tuple[str, str]], setup: Setup, stop: Stop, *, answers: bool
) -> LeanVerdict:
    """One verdict on files that stand alone. `texts` has the original and the filled copy for each path."""
    lean = Lean.of(setup.project, stop, setup.limits)
    jobs = [(path, partial(_judged, lean, *both, answers=answers)) for path, both in texts.items()]
    return lean.signed(verdict_on_all(jobs, stop))
