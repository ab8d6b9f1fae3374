"""`producer lean-check`: the Lean gate on its own."""

import json
from pathlib import Path

import click

from producer.cli.options import PATH, as_json, together
from producer.exit_codes import Exit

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


@click.command("lean-check")
@click.argument("challenge", type=PATH)
@click.argument("solution", type=PATH)
@project_option
@click.option("--disproof", is_flag=True, help="SOLUTION proves `¬ Goal` instead.")
@as_json
def lean_check(
    challenge: Path, solution: Path, lean_project: Path | None, disproof: bool, as_json: bool
) -> int:
    """Check a Lean proof that you do not trust.

    CHALLENGE is an ordinary file with `sorry`s, and SOLUTION a copy that proves its theorems unchanged.
    Or CHALLENGE defines `Goal : Prop`, and SOLUTION has `import Challenge` and `theorem solution : Goal`.
    Both are compiled in a sandbox, and Lean's kernel then checks every declaration again.

    \b
    Examples:
      producer lean-check Paper.lean Filled.lean
      producer lean-check Challenge.lean Solution.lean --lean-project ~/maths

    Exit codes: 0 accepted, 3 rejected, 1 could not be checked.
    """
    from models.errors import UserError
    from models.plural import counted
    from models.textfile import read_text
    from producer.inputs.lean import MAX_SOURCE_BYTES, defines_goal, project_folder, project_of
    from producer.text.terminal import console, plain
    from worker.stop import Stop
    from worker.tools.lean.file_gate import check_file
    from worker.tools.lean.gate import check
    from worker.tools.lean.verdict import FilledFile, GateRequest, LeanFault

    trusted = read_text(challenge, "challenge", MAX_SOURCE_BYTES)
    offered = read_text(solution, "solution", MAX_SOURCE_BYTES, allow_empty=True)
    project = project_folder(lean_project)
    with console(stderr=True).status("Checking. The first check with a toolchain also builds the checker."):
        if defines_goal(trusted, project):
            verdict = check(
                GateRequest(challenge=trusted, solution=offered, disproof=disproof, project=project), Stop()
            )
            checked = f"`solution : {'¬ Goal' if disproof else 'Goal'}`"
        elif disproof:
            raise UserError(
                f"Fix the challenge file {challenge}: --disproof needs a `def Goal`, and it has none."
            )
        else:
            project = project_of(challenge, lean_project)
            verdict = check_file(FilledFile(original=trusted, filled=offered, project=project), Stop())
            proved = sum(not each.flaw for each in verdict.declarations)
            checked = f"{counted(proved, 'statement')} of {challenge.name}"
    if verdict.fault is LeanFault.CHALLENGE:
        raise UserError(f"Fix the challenge file {challenge}: {verdict.complaint}")
    if verdict.fault is LeanFault.KERNEL:
        raise UserError(f"{solution} was not checked. {verdict.reason}")
    if as_json:
        click.echo(json.dumps(verdict.stored()))
    elif verdict.accepted:
        click.echo(plain(f"Accepted: the kernel of Lean {verdict.lean_version} checked {checked}."))
        click.echo(f"Axioms: {', '.join(verdict.axioms) or 'none'}.")
        for each in (each for each in verdict.declarations if each.inherited):
            click.echo(plain(f"Not proved, as in the original: {each.label} {each.flaw}."))
    else:
        click.echo(plain(f"Rejected (Lean {verdict.lean_version}): {verdict.complaint}"))
    return Exit.OK if verdict.accepted else Exit.NOT_PROVED
