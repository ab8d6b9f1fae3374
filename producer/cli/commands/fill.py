"""`producer fill`."""

from typing import Any

import click

from producer.cli.commands.lean_check import answers_option, limit_options, only_option, project_option
from producer.cli.options import PATH, Dollars, RunFlags, endpoint_options, run_options
from producer.cli.role_options import cast_options, prompts_option
from producer.run_options import Endpoint

ATTEMPTS = click.IntRange(1, 10_000)
MAX_DEPTH = 5
RESUME_OPTIONS = [
    click.Option(["--attempts"], type=ATTEMPTS, help="Fill: the most replies for one hole."),
    click.Option(["--lean-seconds"], type=click.IntRange(1), help="Fill: Lean's time for one file."),
    click.Option(["--lean-memory"], type=click.IntRange(1), metavar="GB", help="Fill: Lean's memory."),
]
SHARED_RESUME_OPTIONS = ("budget_each",)


@click.command()
@click.argument("path", type=PATH)
@project_option
@only_option
@click.option("--benchmark", is_flag=True, help="No statement of a file or project may use another.")
@answers_option
@click.option("--no-model", is_flag=True, help="Try Lean's own automation only, which costs nothing.")
@click.option("--budget-each", type=Dollars(), help="The dollar cap of each hole.")
@click.option(
    "--attempts",
    type=ATTEMPTS,
    help="The most replies for one hole.  [default: none, or 40 if they are free]",
)
@click.option(
    "--depth", type=click.IntRange(0, MAX_DEPTH), help="Levels of lemmas; 0 never splits.  [default: 2]"
)
@click.option("--split-first", is_flag=True, help="Ask for lemmas at once, for holes known to be hard.")
@limit_options
@prompts_option
@cast_options
@endpoint_options
@run_options
def fill(endpoint: Endpoint, options: RunFlags, **given: Any) -> int:
    """Fill the `sorry`s of a Lean file, a Lake project or a benchmark.

    A benchmark is a folder or a JSONL file of separate statements. Lean's automation tries each hole first.
    A model then works on it with Lean, until it has a proof or a refutation, or its money is spent. The
    filled copy and a diff go to the run's folder, and PATH is never changed.

    Roles: formalizer, and checker, who judges answers.

    \b
    Examples:
      producer fill Paper.lean --no-model
      producer fill . --only Maths.Paper --model deepseek-v4-pro --budget 5
      producer fill putnam/src --lean-project putnam --answers --budget 100 --budget-each 1

    Exit codes: 0 no hole is left, 3 some remain, 4 paused, 1 nothing compiles that has a hole.
    """
    if given["no_model"] and (given["model"] or given["roles"] or endpoint != Endpoint()):
        raise click.UsageError("--no-model asks no model, so leave out either it or the model's options")
    if given["no_model"] and given["answers"]:
        raise click.UsageError("Only a model can supply answers, so leave out either --no-model or --answers")
    if given["split_first"] and given["depth"] == 0:
        raise click.UsageError("--depth 0 never splits, so leave out either it or --split-first")
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.fill.drafting import FillOptions, draft
    from producer.kinds.roles.casting import choose, take_cast_flags
    from producer.text.terminal import console

    choices = choose(context, **take_cast_flags(given))
    with console(stderr=True).status("Lean is reading the files. Its first use also builds our tools."):
        drafted = draft(context, FillOptions(**given), choices, endpoint)
    return launch(context, drafted, options)
