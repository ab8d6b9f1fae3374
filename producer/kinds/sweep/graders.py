"""Sets up a sweep's grader, and tries it before anything is spent."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path

from models.errors import UserError
from models.exchange import Finish, Reply
from producer.kinds.sweep.choices import command_words
from worker.kinds.sweep import grading
from worker.kinds.sweep.design import Answers, Grader, Item
from worker.kinds.sweep.samples import Ballot

_GRADING_CODE = (
    *("thinking", "markers", "extraction", "grading", "countdown", "multiple_choice", "numerals"),
    *("latex", "forms", "structure", "values", "symbolic"),
)


def _hash(settings: list[str], files: list[Path]) -> str:
    digest = hashlib.sha256("\0".join(settings).encode())
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def built_in(answers: Answers) -> Grader:
    files = [Path(grading.__file__).with_stem(name) for name in _GRADING_CODE]
    return Grader(answers=answers, sha256=_hash([answers, version("latex2sympy2-extended")], files))


def own_command(command: str) -> Grader:
    words = command_words(command, Path())
    files = [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113
    settings = [word for word in words if Path(word) not in files]
    return Grader(answers=Answers.COMMAND, command=tuple(words), sha256=_hash(settings, files))


def check_only_one(command: str | None, answers: str | None) -> None:
    if command and answers:
        raise UserError("--grader replaces the built-in grading. Leave out --answers.")


def grade_key(item: Item, grader: Grader) -> Ballot:
    """How the grader takes a reply that gives the answer key itself."""
    ballot = grading.grade(Reply(text=rf"\boxed{{{item.reference}}}", finish=Finish.STOP), item, grader)
    if ballot.ungraded:
        raise UserError(
            f"On a trial with item {item.id}, {ballot.ungraded}. A grader reads one JSON object from "
            "standard input, prints 1 or 0, and exits with code 0."
        )
    return ballot
