"""`producer optimize`."""

from typing import Any

import click

from producer.cli.commands.submit import Rounds
from producer.cli.options import PATH, RunFlags, endpoint_options, run_options
from producer.cli.role_options import CAST_OPTIONS, MAX_PROGRAM_SECONDS, cast_options, prompts_option
from producer.run_options import Endpoint

MAX_EXPLORERS = 26  # Each has a letter.
MAX_RERUNS = 1_000
SECONDS = click.IntRange(1, MAX_PROGRAM_SECONDS)

RESUME_OPTIONS = [
    click.Option(["--verifier"], type=PATH, help="Optimize: score with this file from now on."),
    click.Option(["--minimize/--maximize"], default=None, help="Optimize: which way is better."),
    click.Option(["--target"], metavar="SCORE|none", help="Optimize: end at this score instead."),
]
SHARED_RESUME_OPTIONS = ("rounds", "hints", "approve", *(option.name for option in CAST_OPTIONS))


@click.command()
@click.argument("problem", type=PATH)
@click.option("--verifier", type=PATH, help="A Python file with score(data). Without it, a model drafts one.")
@click.option("--minimize", is_flag=True, help="A lower score is better.")
@click.option("--start", type=PATH, help="Your best object so far, as JSON.")
@click.option("--target", metavar="SCORE", help="End at this score, such as 180, 2.6359 or 7/3.")
@click.option("--hint", "hints", metavar="TEXT", multiple=True, help="An idea for the explorers. Repeatable.")
@click.option("--explorers", type=click.IntRange(1, MAX_EXPLORERS), help="Programs a round.  [default: 4]")
@click.option("--rounds", type=Rounds(), help="auto goes on until the cap or a stall.  [default: auto]")
@click.option(
    "--reruns",
    type=click.IntRange(0, MAX_RERUNS),
    help="Reruns in a row without a gain, after which a round's idle cores rest.  [default: 64]",
)
@click.option("--program-seconds", type=SECONDS, help="Time limit of a model's program.  [default: 60]")
@click.option("--verifier-seconds", type=SECONDS, help="Time limit for scoring an object.  [default: 60]")
@prompts_option
@cast_options
@endpoint_options
@run_options
def optimize(endpoint: Endpoint, options: RunFlags, **given: Any) -> int:
    """Search for the object with the best score, such as a graph or a packing.

    Models write programs that search, and your verifier scores what they print, exactly and in a sandbox of
    its own. The best object so far is always in best.json in the run's folder.

    The role is explorer. With no verifier, a formalizer drafts one and a hunter attacks it, and the run
    pauses for your approval.

    \b
    Examples:
      producer optimize examples/optimize/girth5.md --model simulator
      producer optimize problem.md --verifier check.py --budget 5
      producer optimize problem.md --verifier check.py --start best.json --target 180
      producer resume --hint 'Try a cyclic symmetry'

    Exit codes: 0 it found an object, 3 none beat --start or reached --target, 4 paused.
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.optimize.drafting import OptimizeOptions, draft
    from producer.kinds.roles.casting import choose, take_cast_flags

    choices = choose(context, **take_cast_flags(given))
    return launch(context, draft(context, OptimizeOptions(**given), choices, endpoint), options)
