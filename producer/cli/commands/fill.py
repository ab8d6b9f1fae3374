"""`producer fill`."""

from typing import Any

import click

from producer.cli.commands.lean_check import project_option
from producer.cli.options import PATH, RunFlags, endpoint_options, run_options
from producer.cli.role_options import cast_options, prompts_option
from producer.run_options import Endpoint

MAX_ATTEMPTS = 32
MAX_DEPTH = 5


@click.command()
@click.argument("file", type=PATH)
@project_option
@click.option("--no-model", is_flag=True, help="Try Lean's own automation only, which costs nothing.")
@click.option(
    "--attempts",
    type=click.IntRange(1, MAX_ATTEMPTS),
    help="Proofs asked for before a goal is split.  [default: 4]",
)
@click.option(
    "--depth", type=click.IntRange(0, MAX_DEPTH), help="Levels of lemmas; 0 never splits.  [default: 2]"
)
@click.option("--split-first", is_flag=True, help="Ask for a sketch at once, for holes known to be hard.")
@prompts_option
@cast_options
@endpoint_options
@run_options
def fill(endpoint: Endpoint, options: RunFlags, **given: Any) -> int:
    """Fill the `sorry`s of a Lean file.

    Lean's automation tries each hole first. A model then writes proofs, and splits hard goals into lemmas.
    The filled copy and a diff go to the run's folder, and FILE is never changed. The only role is formalizer.

    \b
    Examples:
      producer fill Paper.lean --no-model
      producer fill Maths/Paper.lean --lean-project . --model deepseek-v4-pro --budget 5

    Exit codes: 0 no hole is left, 3 some remain, 4 paused, 1 the file does not compile.
    """
    if given["no_model"] and (given["model"] or given["roles"] or endpoint != Endpoint()):
        raise click.UsageError("--no-model asks no model, so leave out either it or the model's options")
    if given["split_first"] and given["depth"] == 0:
        raise click.UsageError("--depth 0 never splits, so leave out either it or --split-first")
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.fill.drafting import FillOptions, draft
    from producer.kinds.roles.casting import choose, take_cast_flags
    from producer.text.terminal import console

    choices = choose(context, **take_cast_flags(given))
    with console(stderr=True).status("Lean is reading the file. Its first use also builds our tools."):
        drafted = draft(context, FillOptions(**given), choices, endpoint)
    return launch(context, drafted, options)
