"""`producer audit`."""

from pathlib import Path
from typing import Any

import click

from producer.cli.options import PATH, RunFlags, endpoint_options, run_options
from producer.cli.role_options import (
    SEATS,
    cast_options,
    lab_options,
    prompts_option,
    subject_option,
    web_option,
)
from producer.run_options import Endpoint


@click.command()
@click.argument("source", metavar="PAPER|PROBLEM", type=PATH)
@click.argument("proof", type=PATH, required=False)
@click.option(
    "--label",
    metavar="NAME",
    help="One result of PAPER and what it rests on, or the theorem in a .tex PROBLEM.",
)
@click.option(
    "--from", "earlier", metavar="RUN", help="Reuse that run's verdicts on what is unchanged in PAPER."
)
@click.option("--reference", "references", type=PATH, multiple=True, help="A work that is cited. Repeatable.")
@click.option("--disproof", is_flag=True, help="PROOF claims that the statement is false.")
@click.option("--final-auditors", type=SEATS, help="All must pass a proof.  [default: 3]")
@web_option
@lab_options
@subject_option
@prompts_option
@cast_options
@endpoint_options
@run_options
def audit(
    source: Path,
    proof: Path | None,
    label: str | None,
    earlier: str | None,
    disproof: bool,
    endpoint: Endpoint,
    options: RunFlags,
    **given: Any,
) -> int:
    """Referee a whole paper, or one proof, and list the gaps by line.

    Every part of PAPER is audited by readers who see the whole of it, and a result passes only if all that
    it rests on does. PROOF is read whole, as a proof of PROBLEM. Each may be LaTeX (a file, folder or
    archive), Markdown, a PDF or arXiv:ID. Roles: hunter, auditor and checker; for a paper also mapper,
    transcriber, repairer and reporter. The exit code is 3 unless everything passes.

    \b
    Examples:
      producer audit paper.tex --dry-run
      producer audit paper.tex --model deepseek-v4-pro --from RUN
      producer audit problem.md proof.md --reference cited.pdf
    """
    if proof is None and disproof:
        raise click.UsageError("--disproof needs both PROBLEM and PROOF")
    if proof is not None and earlier:
        raise click.UsageError("--from is for a whole PAPER, so name one file only")
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.audit.referees import RefereeFlags, engage
    from producer.kinds.roles.casting import choose, take_cast_flags
    from worker.kinds.audit.referees import PAPER_ROLES, ROLES

    choices = choose(context, **take_cast_flags(given))
    flags = RefereeFlags(**given, judged=proof or source)
    referees = engage(context, flags, choices, endpoint, ROLES if proof else PAPER_ROLES)
    if proof is None:
        from producer.kinds.audit.paper.drafting import draft_paper
        from producer.runs.opening import open_run

        before = open_run(context, earlier) if earlier else None
        drafted = draft_paper(context, referees, source, label, before)
    else:
        from producer.kinds.audit.single.drafting import draft_single

        drafted = draft_single(referees, source, proof, label, disproof=disproof)
    return launch(context, drafted, options)
