"""Runs the workbench: it finds a file's holes, and tries many proofs in one start of Lean."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from models.errors import UserError
from models.frozen import Frozen
from worker.stop import Stop
from worker.tools.lean.kernel import FIXED_IN
from worker.tools.lean.reports import Command, LeanOutcome, Outcomes, Part, Survey, SurveyRequest, Trials
from worker.tools.lean.starting import LOG_CHARACTERS, Files, Lean, Rejected
from worker.tools.lean.verdict import LeanFault
from worker.tools.sandbox.runner import Ended

START_AGAIN = 75  # The workbench's exit code after a trial that would not stop.
MAX_NOTES = 8  # Of one command, and of those the first characters. They are stored, and go into prompts.
NOTE_CHARACTERS = 3_000
_PRODUCT = "File.olean"


class _Refusal(Frozen):
    line: int
    what: str
    for_kernel: bool


class _Said(LeanOutcome):
    """One line of the workbench. The fields are explained in lean/Workbench/Guard.lean."""

    refusal: _Refusal | None = None
    lacking: _Refusal | None = None


@dataclass(frozen=True)
class Elaborated:
    commands: tuple[Command, ...]
    declarations: bytes  # For the checker.
    lacking: str | None = None  # Says which command of the original a filled file lacks.


def _start(
    lean: Lean, parts: Sequence[Part], imports: Files, product: str | None = None, **more: object
) -> tuple[list[_Said], Ended]:
    """One outcome for each part and each of its trials, in order, as far as Lean came."""
    request = {
        "parts": [part.stored() for part in parts],
        "product": product,
        "options": lean.toolchain.options,
        "screened": lean.toolchain.kernel_bugs,
        "is_original": False,
        **more,
    }
    encoded = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    ended, said = lean.workbench(imports | {"request.json": encoded}, product), []
    for line in ended.stdout.split("\n"):
        with suppress(ValidationError):  # The file's own code may print too.
            said.append(_Said.model_validate_json(line.replace("\\u0000", "\ufffd")))
    return said, ended


def _errors(commands: Iterable[Command]) -> str:
    lines = (f"{note.line}:{note.column}: error: {note.text}" for each in commands for note in each.errors)
    return "\n".join(lines)[:LOG_CHARACTERS]


def _challenge(lean: Lean, source: str | None) -> Files:
    return lean.compile("Challenge", source, {}, LeanFault.CHALLENGE) if source else {}


def _refused(lean: Lean, name: str, refusal: _Refusal) -> Rejected:
    has = f"Line {refusal.line} of {name} has {refusal.what}"
    if not refusal.for_kernel:
        return Rejected(LeanFault.SOLUTION, has)
    return Rejected(
        LeanFault.KERNEL,
        f"{has}. Lean {lean.toolchain.version} may have kernel bugs that prove `False`, and cannot check "
        f"added text with new types, metaprograms or other syntax that might reach them. "
        f"Do without it, or use Lean {FIXED_IN} or later",
    )


def elaborate(lean: Lean, source: str, imports: Files, *, is_original: bool = False) -> Elaborated:
    """The commands and declarations of the user's own file. Raises `Rejected` if it has an error."""
    said, ended = _start(lean, [Part(text=source)], imports, _PRODUCT, is_original=is_original)
    lean.require_fresh_build(source, ended)
    return _elaborated(said, ended, LeanFault.CHALLENGE, "It")


def elaborate_filled(lean: Lean, source: str, original: Elaborated) -> Elaborated:
    """As `elaborate`, for a file that must keep the commands of `original`, and may add only what is safe."""
    expected = [command.expected for command in original.commands if command.expected]
    said, ended = _start(lean, [Part(text=source)], {}, _PRODUCT, expected=expected)
    last, lacking = said[-1] if said else _Said(), None
    if last.lacking:
        lacking = (
            f"The filled file lacks, moves or changes the command on line {last.lacking.line} of the "
            f"original, `{last.lacking.what}`. Only proofs may differ"
        )
    if last.refusal and not _errors(last.commands):
        if lacking:
            raise Rejected(LeanFault.SOLUTION, lacking)
        raise _refused(lean, "the filled file", last.refusal)
    return replace(_elaborated(said, ended, LeanFault.SOLUTION, "It"), lacking=lacking and f"{lacking}.")


def elaborate_screened(lean: Lean, name: str, source: str, imports: Files, fault: LeanFault) -> bytes:
    """The declarations of a file that has no original, so that all its text counts as added."""
    # With no options, as `Lean.compile` reads such a file.
    said, ended = _start(lean, [Part(text=source)], imports, _PRODUCT, expected=[], options=[])
    lean.require_fresh_build(source, ended)
    if said and said[-1].refusal and not _errors(said[-1].commands):
        raise _refused(lean, name, said[-1].refusal)
    return _elaborated(said, ended, fault, name).declarations


def _elaborated(said: Sequence[_Said], ended: Ended, fault: LeanFault, name: str) -> Elaborated:
    log = _errors(said[-1].commands) if said else ended.stderr.removeprefix("uncaught exception: ")
    if not said and "unknown module prefix" in log:  # Lean goes on to list the sandbox's folders.
        log = log.partition("\n")[0] + ".\nName a Lake project in which it is built, with --lean-project."
    if log or not said or ended.product is None:
        raise Rejected(
            fault, f"{name} does not compile", Ended(stderr=log or ended.stderr, limit=ended.limit)
        )
    return Elaborated(said[-1].commands, ended.product)


def survey(request: SurveyRequest, stop: Stop) -> Survey:
    lean = Lean.of(request.project, stop)
    try:
        commands = elaborate(lean, request.source, _challenge(lean, request.challenge)).commands
    except Rejected as rejected:
        return Survey(complaint=rejected.verdict.complaint)
    holed = (each.model_copy(update={"notes": ()}) for each in commands if each.holes or each.hidden_sorry)
    return Survey(
        commands=tuple(holed), lean_version=lean.toolchain.version, libraries=lean.toolchain.libraries
    )


def _shortened(outcome: LeanOutcome) -> LeanOutcome:
    def short(command: Command) -> Command:
        notes = sorted(command.notes, key=lambda note: note.severity != "error")[:MAX_NOTES]
        cut = (note.model_copy(update={"text": note.text[:NOTE_CHARACTERS]}) for note in notes)
        return command.model_copy(update={"notes": tuple(cut)})

    commands = tuple(map(short, outcome.commands))
    return LeanOutcome(commands=commands, failure=outcome.failure, skipped=outcome.skipped)


def _collect(parts: Sequence[Part], said: list[_Said], ended: Ended, found: list[list[LeanOutcome]]) -> None:
    """Adds to `found` what one start of Lean came to. A trial in which Lean died has failed."""
    lines, before = iter(said), sum(map(len, found))
    death = f"it passed the {ended.limit} limit" if ended.limit else ended.stderr.strip()[:NOTE_CHARACTERS]
    for part, outcomes in zip(parts, found, strict=True):
        if (reached := next(lines, None)) is None:
            if sum(map(len, found)) > before:
                return
            raise UserError(f"Lean did not get through the file: {death}")
        if errors := _errors(reached.commands):
            raise UserError(f"The file does not compile on this worker: {errors}")
        for _ in part.trials:
            if (outcome := next(lines, None)) is None:
                if ended.exit_code != START_AGAIN or sum(map(len, found)) == before:
                    outcomes.append(LeanOutcome(failure=f"Lean crashed or was stopped: {death}"))
                return
            outcomes.append(_shortened(outcome))


def try_all(request: Trials, stop: Stop) -> Outcomes:
    """The outcome of every trial. If one brings Lean down, Lean starts again and goes on from the next."""
    lean = Lean.of(request.project, stop)
    try:
        imports = _challenge(lean, request.challenge)
    except Rejected as rejected:
        raise UserError(rejected.verdict.complaint) from None
    found: list[list[LeanOutcome]] = [[] for _ in request.parts]
    while not stop.event.is_set():
        left = [
            part.model_copy(update={"trials": part.trials[len(outcomes) :]})
            for part, outcomes in zip(request.parts, found, strict=True)
        ]
        if not any(part.trials for part in left):
            break
        _collect(left, *_start(lean, left, imports), found)
    return Outcomes(parts=tuple(map(tuple, found)))
