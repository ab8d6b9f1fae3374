"""Sets up a sweep's grader, and tries it before anything is spent."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path

from models.errors import UserError
from models.exchange import OFF, Finish, Reply
from models.sampling import accepted
from models.spec import ModelSpec
from producer.kinds.sweep.options.choices import command_words, shipped
from worker.kinds.sweep import grading, scorer
from worker.kinds.sweep.design import Answers, Grader, Item, Judge
from worker.kinds.sweep.samples import Ballot

JUDGE_EFFORT, JUDGE_TOKENS = "low", 8192

_GRADING_CODE = (
    *("thinking", "markers", "extraction", "grading", "countdown", "multiple_choice", "numerals"),
    *("latex", "forms", "structure", "values", "symbolic"),
)


def _hash(settings: list[str], files: list[Path]) -> str:
    digest = hashlib.sha256("\0".join(settings).encode())
    for path in files:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _grading_files() -> list[Path]:
    return [Path(grading.__file__).with_stem(name) for name in _GRADING_CODE]


def built_in(answers: Answers) -> Grader:
    sha256 = _hash([answers, version("latex2sympy2-extended")], _grading_files())
    return Grader(answers=answers, sha256=sha256)


def judged_by(model: ModelSpec) -> Grader:
    """A model as the grader. It thinks a little if it can, and samples as evenly as it allows."""
    effort = JUDGE_EFFORT if JUDGE_EFFORT in model.efforts else model.default_effort
    judge = Judge(
        model=model.alias,
        effort=effort,
        max_tokens=min(JUDGE_TOKENS, model.max_output),
        temperature=0 if effort == OFF and "temperature" in accepted(model, effort) else None,
    )
    settings = [model.name, judge.model_dump_json(), shipped()["prompts"]["judging"]]
    return Grader(answers=Answers.JUDGE, judge=judge, sha256=_hash(settings, _grading_files()))


def own_command(command: str) -> Grader:
    words = command_words(command, Path())
    files = [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113
    settings = [word for word in words if Path(word) not in files]
    return Grader(answers=Answers.COMMAND, command=tuple(words), sha256=_hash(settings, files))


def check_only_one(command: str | None, answers: str | None, judge: str | None = None) -> None:
    if judge and (command or answers):
        raise UserError("--judge replaces all other grading. Leave out --grader and --answers.")
    if command and answers:
        raise UserError("--grader replaces the built-in grading. Leave out --answers.")


def tried_scorer(command: str, item: Item) -> tuple[str, ...]:
    """The command's words, once it has rated a made-up reply."""
    words = tuple(command_words(command, Path()))
    if why := scorer.rate(words, item, Reply(text="#### 1", finish=Finish.STOP)).get("unscored"):
        raise UserError(
            f"On a trial with item {item.id}, {why}. A scorer reads one JSON object from standard input, "
            "prints a number, and exits with code 0. It is never given the answer key."
        )
    return words


def grade_key(item: Item, grader: Grader) -> Ballot:
    """How the grader takes a reply that gives the answer key itself."""
    ballot = grading.grade(Reply(text=rf"\boxed{{{item.reference}}}", finish=Finish.STOP), item, grader)
    if ballot.ungraded:
        raise UserError(
            f"On a trial with item {item.id}, {ballot.ungraded}. A grader reads one JSON object from "
            "standard input, prints 1 or 0, and exits with code 0."
        )
    return ballot
