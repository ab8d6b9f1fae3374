"""`producer lean-check`: the Lean gate on its own."""

import json
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from producer.cli.options import PATH, as_json, together
from producer.exit_codes import Exit

if TYPE_CHECKING:
    from worker.tools.lean.verdict import LeanVerdict

project_option = click.option(
    "--lean-project", type=PATH, metavar="DIR", help="A built Lake project whose libraries may be imported."
)
limit_options = together(
    click.option(
        "--lean-seconds",
        type=click.IntRange(1, 1_000_000),
        metavar="N",
        help="Lean's time for one file.  [default: 600]",
    ),
    click.option(
        "--lean-memory", type=click.IntRange(1, 10_000), metavar="GB", help="Lean's memory.  [default: 8]"
    ),
)
only_option = click.option(
    "--only", multiple=True, metavar="NAMES", help="Only these modules, files, folders or declarations."
)
answers_option = click.option(
    "--answers", is_flag=True, help="A hole that is no proof, such as `answer(sorry)`, may be filled too."
)


def _accepted(verdict: "LeanVerdict", name: str, disproof: bool) -> Iterator[str]:
    from models.plural import counted

    checked = f"`solution : {'¬ Goal' if disproof else 'Goal'}`"
    if verdict.declarations:
        checked = f"{counted(sum(not each.flaw for each in verdict.declarations), 'statement')} of {name}"
    supplied = f", with {counted(len(verdict.answers), 'unjudged answer')}" if verdict.answers else ""
    yield f"Accepted{supplied}: the kernel of Lean {verdict.lean_version} checked {checked}."
    yield f"Axioms: {', '.join(verdict.axioms) or 'none'}."
    for each in (each for each in verdict.declarations if each.inherited):
        place = f" of {each.file}" if each.file else ""
        yield f"Not proved, as in the original: {each.label}{place} {each.flaw}."
    if verdict.answers:
        yield "\nRead each answer yourself. One that restates its question passes the kernel too."
    for answer in verdict.answers:
        yield f"\n`{answer.name}`, on line {answer.line} of {answer.file or name}:"
        yield indent(answer.answer, "  ")


def _cure(verdict: "LeanVerdict") -> str:
    """How to raise the limit that Lean has passed, if it has."""
    reason = verdict.reason or ""
    if reason.endswith("passed the time limit."):
        return "\nTo allow more, use --lean-seconds."
    if not reason.endswith("passed the memory limit."):
        return ""
    is_held = verdict.kernel_bugs and "The checker" in reason
    return (
        "\nThe checker gets more only on a later Lean." if is_held else "\nTo allow more, use --lean-memory."
    )


@click.command("lean-check")
@click.argument("challenge", type=PATH)
@click.argument("solution", type=PATH)
@project_option
@only_option
@answers_option
@click.option("--disproof", is_flag=True, help="SOLUTION proves `¬ Goal` instead.")
@limit_options
@as_json
def lean_check(
    challenge: Path,
    solution: Path,
    lean_project: Path | None,
    only: tuple[str, ...],
    answers: bool,
    disproof: bool,
    lean_seconds: int | None,
    lean_memory: int | None,
    as_json: bool,
) -> int:
    """Check a Lean proof that you do not trust.

    CHALLENGE is a file, a folder or a Lake project with `sorry`s, and SOLUTION a copy that proves its
    theorems unchanged. Or CHALLENGE defines `Goal : Prop`, and SOLUTION has `import Challenge` and
    `theorem solution : Goal`. Both are compiled in a sandbox, and Lean's kernel then checks every
    declaration again.

    \b
    Examples:
      producer lean-check Paper.lean Filled.lean
      producer lean-check maths maths-filled --only Maths.Bounds
      producer lean-check Challenge.lean Solution.lean --lean-project ~/maths

    Exit codes: 0 accepted, 3 rejected, 1 could not be checked.
    """
    from models.errors import UserError
    from producer.inputs.filled import Pair
    from producer.inputs.lean import lean_limits
    from producer.text.terminal import console, plain
    from worker.stop import Stop
    from worker.tools.lean.verdict import LeanFault

    pair = Pair(
        challenge, solution, lean_project, lean_limits(lean_seconds, lean_memory), only, answers, disproof
    )
    with console(stderr=True).status("Checking. The first check with a toolchain also builds the checker."):
        verdict = pair.verdict(Stop())
    complaint = verdict.complaint + _cure(verdict)
    if verdict.fault is LeanFault.CHALLENGE:
        raise UserError(
            f"Fix the challenge {'folder' if challenge.is_dir() else 'file'} {challenge}: {complaint}"
        )
    if verdict.fault is LeanFault.KERNEL:
        raise UserError(f"{solution} was not checked. {verdict.reason}")
    if as_json:
        click.echo(json.dumps(verdict.stored()))
    elif verdict.accepted:
        click.echo(plain("\n".join(_accepted(verdict, challenge.resolve().name, disproof))))
    else:
        click.echo(plain(f"Rejected (Lean {verdict.lean_version}): {complaint}"))
    return Exit.OK if verdict.accepted else Exit.NOT_PROVED
