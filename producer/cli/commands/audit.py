"""`producer audit`."""

from pathlib import Path
from typing import Any

import click

from producer.cli.cast_options import cast_options
from producer.cli.commands.submit import MAX_FINAL_AUDITORS
from producer.cli.options import RunFlags, endpoint_options, run_options
from producer.run_options import Endpoint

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
def audit(endpoint: Endpoint, options: RunFlags, **given: Any) -> int:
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
    from producer.cli.running import launch
    from producer.kinds.audit.drafting import AuditFlags, draft
    from producer.kinds.roles.casting import choose, take_cast_flags

    choices = choose(context, **take_cast_flags(given))
    return launch(context, draft(context, AuditFlags(**given), choices, endpoint), options)
