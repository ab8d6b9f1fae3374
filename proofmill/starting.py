"""A function for each kind of run. Each returns at once, and the run goes on in the background.

A call that is made again, as by a notebook's cell, returns its earlier run if that is unfinished or has a
`name`. With `fresh=True` it starts another.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from proofmill.command import Workspace
from proofmill.flags import (
    AuditFlags,
    CalibrateFlags,
    FillFlags,
    ImportFlags,
    OptimizeFlags,
    SolveFlags,
    SubmitFlags,
    SweepFlags,
    WriteFlags,
)
from proofmill.inputs import File, Table, json_file, question_rows, table_file, text_file
from proofmill.run import DryRun, Run, set_going


@contextmanager
def _scratch() -> Iterator[Path]:
    """A temporary folder for a run's input. The run stores all that it needs of it when it starts."""
    with TemporaryDirectory(prefix="proofmill-input-") as folder:
        yield Path(folder)


def _start(command: str, arguments: Sequence[object], keywords: Mapping[str, object], fresh: bool) -> Run:
    workspace = Workspace()
    fields = set_going(workspace, command, arguments, {**keywords, "fresh": bool(fresh)})
    return (Run if "run" in fields else DryRun)(workspace, fields)


def submit(problem: File | Sequence[File], /, *, fresh: bool = False, **flags: Unpack[SubmitFlags]) -> Run:
    """Searches for a proof or a disproof, as `producer submit` does.

    `problem` and `draft` are each a file or the text itself. A list of problems gets a search for each.
    """
    with _scratch() as folder:
        if isinstance(problem, Sequence) and not isinstance(problem, str):
            files = [text_file(each, folder / f"problem-{n}.md") for n, each in enumerate(problem, 1)]
        else:
            files = [text_file(problem, folder / "problem.md")]
        if (draft := flags.get("draft")) is not None:
            flags["draft"] = text_file(draft, folder / "draft.md")
        return _start("submit", files, flags, fresh)


def sweep(*, fresh: bool = False, **flags: Unpack[SweepFlags]) -> Run:
    """Compares models, efforts and numbers of samples at equal spend, as `producer sweep` does.

    `data` and `few_shot` are each a file, a list of rows or a pandas data frame.
    """
    with _scratch() as folder:
        if (data := flags.get("data")) is not None:
            flags["data"] = table_file(data, folder / "data.jsonl")
        if (examples := flags.get("few_shot")) is not None:
            flags["few_shot"] = table_file(examples, folder / "examples.jsonl")
        return _start("sweep", [], flags, fresh)


def solve(
    questions: Table | Sequence[str],
    /,
    *,
    like: Run | str | None = None,
    fresh: bool = False,
    **flags: Unpack[SolveFlags],
) -> Run:
    """Answers questions that have no key, as `producer solve` does. `like` is a sweep, or its id or name.

    `questions` is a file, a list of texts, a list of rows or a pandas data frame.
    """
    with _scratch() as folder:
        if (examples := flags.get("few_shot")) is not None:
            flags["few_shot"] = table_file(examples, folder / "examples.jsonl")
        file = table_file(question_rows(questions), folder / "questions.jsonl")
        return _start("solve", [file], {**flags, "like": like.id if isinstance(like, Run) else like}, fresh)


def audit(
    source: File, proof: File | None = None, /, *, fresh: bool = False, **flags: Unpack[AuditFlags]
) -> Run:
    """Referees a paper, or a proof of a statement, as `producer audit` does. Each is a file or the text."""
    with _scratch() as folder:
        files = [text_file(source, folder / ("paper.md" if proof is None else "problem.md"))]
        files += [] if proof is None else [text_file(proof, folder / "proof.md")]
        return _start("audit", files, flags, fresh)


def write(search: Run | str, /, *, fresh: bool = False, **flags: Unpack[WriteFlags]) -> Run:
    """Writes and audits a paper on a search's result, given as a run or an id, as `producer write` does."""
    return _start("write", [search.id if isinstance(search, Run) else search], flags, fresh)


def calibrate(proofs: Table, /, *more: File, fresh: bool = False, **flags: Unpack[CalibrateFlags]) -> Run:
    """Measures an auditor on graded proofs, in files or as rows, as `producer calibrate` does."""
    with _scratch() as folder:
        return _start("calibrate", [table_file(proofs, folder / "proofs.jsonl"), *more], flags, fresh)


def fill(source: File, /, *, fresh: bool = False, **flags: Unpack[FillFlags]) -> Run:
    """Fills the `sorry`s of a Lean file, or of Lean text, as `producer fill` does."""
    with _scratch() as folder:
        return _start("fill", [text_file(source, folder / "Filled.lean")], flags, fresh)


def optimize(problem: File, /, *, fresh: bool = False, **flags: Unpack[OptimizeFlags]) -> Run:
    """Searches for the object with the best score, as `producer optimize` does.

    `problem` and `verifier` are each a file or the text itself. `start` is a file or the object.
    """
    with _scratch() as folder:
        if isinstance(source := flags.get("verifier"), str) and ("\n" in source or source.startswith("def ")):
            flags["verifier"] = spare = folder / "verifier.py"
            spare.write_text(source, encoding="utf-8", errors="replace")
        if (start := flags.get("start")) is not None:
            flags["start"] = json_file(start, folder / "start.json")
        return _start("optimize", [text_file(problem, folder / "problem.md")], flags, fresh)


def import_samples(samples: Table, /, *more: File, **flags: Unpack[ImportFlags]) -> Run:
    """Makes a finished sweep from samples that were generated elsewhere, as `producer import` does."""
    with _scratch() as folder:
        if (data := flags.get("data")) is not None:
            flags["data"] = table_file(data, folder / "data.jsonl")
        return _start("import", [table_file(samples, folder / "samples.jsonl"), *more], flags, fresh=True)
