"""`producer calibrate`."""

from typing import Any

import click

from producer.cli.options import PATH, RunFlags, endpoint_options, run_options
from producer.cli.role_options import SEATS, cast_options, lab_options, prompts_option, subject_option
from producer.run_options import Endpoint


@click.command()
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--passes", type=SEATS, help="Audits of each proof.  [default: 3]")
@click.option(
    "--pass-mark",
    type=click.IntRange(1, 7),
    default=6,
    show_default=True,
    help="The least rating of a correct proof.",
)
@click.option("--n", type=click.IntRange(1), help="Take only the first N proofs.")
@lab_options
@subject_option
@prompts_option
@cast_options
@endpoint_options
@run_options
def calibrate(endpoint: Endpoint, options: RunFlags, **given: Any) -> int:
    """Measure an auditor on proofs whose grades are known.

    Runs a search's final audit on every proof, and reports false accepts, false rejects and cost for
    each number of passes. FILE is JSONL or CSV with question, proof and human_rating (0 to 7); the
    last two may stand inside model_prediction. Roles: auditor and checker.

    \b
    Examples:
      producer calibrate graded.jsonl --model deepseek-v4-pro --dry-run
      producer calibrate graded.jsonl --passes 5 --effort high --budget 20
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.calibrate.drafting import CalibrationFlags, draft
    from producer.kinds.roles.casting import choose, take_cast_flags

    choices = choose(context, **take_cast_flags(given))
    return launch(context, draft(context, CalibrationFlags(**given), choices, endpoint), options)
