"""Runs the workbench once over a whole file: for the gate, or to compile a module."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from models.frozen import Frozen
from worker.tools.lean.kernel import FIXED_IN
from worker.tools.lean.reports import Command
from worker.tools.lean.starting import COMPILED_PARTS, LOG_CHARACTERS, Files, Lean, Rejected
from worker.tools.lean.verdict import LeanFault
from worker.tools.sandbox.runner import Ended, run

_DECLARATIONS = "Declarations.olean"
_COMPILED = {f"Module{suffix}": suffix for suffix in COMPILED_PARTS}


class _Refusal(Frozen):
    line: int
    what: str
    for_kernel: bool


class _Said(Frozen):
    """What the workbench prints. The fields are explained in lean/Workbench/Guard.lean."""

    commands: tuple[Command, ...]
    refusal: _Refusal | None = None
    lacking: _Refusal | None = None


@dataclass(frozen=True)
class Elaborated:
    commands: tuple[Command, ...]
    declarations: bytes  # For the checker.
    compiled: Files  # By suffix, for the modules that import it, if that was asked for.
    lacking: str | None = None  # Says which command of the original a filled file lacks.


def _start(lean: Lean, text: str, imports: Files, **more: object) -> tuple[_Said | None, Ended]:
    request = {
        "text": text,
        "module": lean.module,
        "options": lean.options,
        "declarations": True,
        "compiled": False,
        "screened": lean.toolchain.kernel_bugs,
        **more,
    }
    files = imports | {"request.json": json.dumps(request, ensure_ascii=False).encode(errors="replace")}
    ended = run(lean.workbench_program(), files, lean.stop, _DECLARATIONS, *_COMPILED)
    for line in reversed(ended.stdout.split("\n")):
        with suppress(ValidationError):  # The file's own code may print too.
            return _Said.model_validate_json(line.replace("\\u0000", "\ufffd")), ended
    return None, ended


def _errors(commands: Iterable[Command]) -> str:
    lines = (f"{note.line}:{note.column}: error: {note.text}" for each in commands for note in each.errors)
    return "\n".join(lines)[:LOG_CHARACTERS]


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


def _elaborated(said: _Said | None, ended: Ended, fault: LeanFault, name: str) -> Elaborated:
    log = _errors(said.commands) if said else ended.stderr.removeprefix("uncaught exception: ")
    if not said and "unknown module prefix" in log:  # Lean goes on to list the sandbox's folders.
        log = log.partition("\n")[0] + ".\nName a Lake project in which it is built, with --lean-project."
    if log or not said or ended.product is None:
        raise Rejected(
            fault, f"{name} does not compile", Ended(stderr=log or ended.stderr, limit=ended.limit)
        )
    compiled = {suffix: ended.products[file] for file, suffix in _COMPILED.items() if file in ended.products}
    return Elaborated(said.commands, ended.products.get(_DECLARATIONS, b""), compiled)


def compile_module(lean: Lean, source: str, path: str) -> Files:
    """The compiled parts of one of the user's modules. Raises `Rejected` if it has an error."""
    said, ended = _start(lean, source, {}, declarations=False, compiled=True)
    return _elaborated(said, ended, LeanFault.CHALLENGE, path).compiled


def elaborate(lean: Lean, source: str, *, compiled: bool = False) -> Elaborated:
    """The commands and declarations of the user's own file. Raises `Rejected` if it has an error."""
    said, ended = _start(lean, source, {}, compiled=compiled)
    if not lean.stored:  # A `Build` asks Lake about all its modules at once.
        lean.require_fresh_build(source, ended)
    return _elaborated(said, ended, LeanFault.CHALLENGE, "It")


def elaborate_filled(lean: Lean, source: str, original: Elaborated) -> Elaborated:
    """As `elaborate`, for a file that must keep the commands of `original`, and may add only what is safe."""
    expected = [command.expected for command in original.commands if command.expected]
    said, ended = _start(lean, source, {}, expected=expected, compiled=bool(original.compiled))
    lacking = None
    if said and said.lacking:
        lacking = (
            f"The filled file lacks, moves or changes the command on line {said.lacking.line} of the "
            f"original, `{said.lacking.what}`. Only proofs may differ"
        )
    if said and said.refusal and not _errors(said.commands):
        if lacking:
            raise Rejected(LeanFault.SOLUTION, lacking)
        raise _refused(lean, "the filled file", said.refusal)
    return replace(_elaborated(said, ended, LeanFault.SOLUTION, "It"), lacking=lacking and f"{lacking}.")


def elaborate_screened(lean: Lean, name: str, source: str, imports: Files, fault: LeanFault) -> bytes:
    """The declarations of a file that has no original, so that all its text counts as added."""
    # With no options, as `Lean.compile` reads such a file.
    said, ended = _start(lean, source, imports, expected=[], options=[])
    lean.require_fresh_build(source, ended)
    if said and said.refusal and not _errors(said.commands):
        raise _refused(lean, name, said.refusal)
    return _elaborated(said, ended, fault, name).declarations
