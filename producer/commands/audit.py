"""`producer audit`."""

from pathlib import Path
from typing import Any

import click

from producer.commands.submit import MAX_FINAL_AUDITORS
from producer.options import Endpoint, RunOptions, endpoint_options, run_options
from producer.roles.options import cast_options, take_cast_flags

PATH = click.Path(path_type=Path)
SEATS = click.IntRange(1, MAX_FINAL_AUDITORS)

subject_option = click.option("--subject", metavar="NAME|FILE", help="The checklist.  [default: general]")
prompts_option = click.option("--prompts", type=PATH, help="A folder of prompts to use in place of ours.")


@click.command()
@click.argument("problem", type=PATH)
@click.argument("proof", type=PATH)
@click.option("--label", metavar="NAME", help="The theorem to take from a .tex problem.")
@click.option("--disproof", is_flag=True, help="PROOF claims that the statement is false.")
@click.option("--final-auditors", type=SEATS, help="All must pass the text.  [default: 3]")
@subject_option
@prompts_option
@cast_options
@endpoint_options
@run_options
def audit(endpoint: Endpoint, options: RunOptions, **given: Any) -> int:
    """Audit your own proof, and list its gaps by line.

    PROBLEM and PROOF are Markdown, text or .tex files. A hunter looks for counterexamples while the
    final auditors read. Roles: hunter, auditor and checker. The exit code is 3 unless the proof passes.

    \b
    Examples:
      producer audit problem.md proof.md --model deepseek-v4-pro
      producer audit paper.tex paper.tex --label thm:main --dry-run
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.audit.drafting import Flags, draft
    from producer.launch import launch
    from producer.roles.casting import choose

    choices = choose(context, **take_cast_flags(given))
    return launch(context, draft(context, Flags(**given), choices, endpoint), options)
