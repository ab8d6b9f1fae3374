"""`producer solve`."""

from pathlib import Path
from typing import Any

import click

from producer.cli.commands.sweep import given, sweep
from producer.cli.options import FILE, RunFlags, endpoint_options, run_options
from producer.run_options import Endpoint

OF_A_SWEEP = (
    *("stop", "ties", "select", "temperature", "top_p", "top_k", "system", "few_shot", "shots", "tier"),
    *("max_tokens", "hf_config", "hf_split", "prompt", "answers", "scorer"),
)
SHARED_RESUME_OPTIONS = ("n", "caps")


def _sweep_options(command: click.Command) -> click.Command:
    at = next(at for at, option in enumerate(command.params) if option.name == "base_url")
    command.params[at:at] = [option for option in sweep.params if option.name in OF_A_SWEEP]
    return command


@_sweep_options
@click.command()
@click.argument("questions", type=FILE)
@click.option("--like", metavar="RUN", help="Do as this sweep recommends. Other flags win over it.")
@click.option(
    "--recommendation", type=click.IntRange(min=1), metavar="N", help="Which one, if RUN has several."
)
@click.option("--model", help="The model.  [default: RUN's, or else the configured one]")
@click.option("--arms", metavar="ARM", help="One arm, such as lowx4.  [default: RUN's, or else one sample]")
@click.option("--n", type=click.IntRange(min=1), help="Only the first so many questions.")
@click.option("--seed", type=int, help="Seeds the samples, and a random tie-break.  [default: 0]")
@click.option("--columns", multiple=True, metavar="LIST", help="Such as question=Task,id=Number.")
@endpoint_options
@run_options
def solve(
    questions: Path,
    like: str | None,
    recommendation: int | None,
    endpoint: Endpoint,
    options: RunFlags,
    **flags: Any,
) -> int:
    """Answer questions that have no key, as a sweep recommends.

    QUESTIONS is JSONL, JSON, CSV or Parquet, hf:OWNER/NAME, or a .txt file with one question a line. The
    run's answers.csv has each answer with its votes and cost, and with --like, how often RUN was right when
    its samples agreed that much.

    \b
    Examples:
      producer solve questions.csv --like baseline
      producer solve questions.txt --model deepseek-flash --arms lowx8 --stop lead --ties shortest
    """
    if recommendation and not like:
        raise click.UsageError("--recommendation chooses among those of a sweep. Name it with --like")
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.solve.advised import Advised
    from producer.kinds.solve.drafting import draft
    from producer.runs.opening import open_run

    advised = Advised.of(open_run(context, like), recommendation) if like else None
    return launch(
        context, draft(context, questions, given(flags), endpoint, options.budget, advised), options
    )
