"""`producer sweep` and `producer rescore`."""

import json
from pathlib import Path
from typing import Any

import click

from producer.cli.options import FILE, RunFlags, as_json, endpoint_options, run_argument, run_options
from producer.run_options import Endpoint

_COUNT = click.IntRange(min=1)


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


stop_option = click.option(
    "--stop",
    type=_choice("streak", "lead", "lead3", "decided", "verify", "none"),
    help="When an arm stops reading samples.  [default: streak]",
)
ties_option = click.option(
    "--ties", type=_choice("wrong", "first", "random", "shortest"), help="A tied vote.  [default: wrong]"
)
select_option = click.option(
    "--select",
    type=_choice("vote", "score"),
    help="An arm's answer: by vote, or the best of n by score.  [default: vote; with --scorer, score]",
)
answers_option = click.option(
    "--answers", type=_choice("numeric", "latex", "exact", "choice"), help="How answers are compared."
)
grader_option = click.option(
    "--grader", metavar="COMMAND", help="Your own grader: reads JSON, prints 1 or 0."
)
scorer_option = click.option("--scorer", metavar="COMMAND", help="Rates each reply, for --select score.")

RESUME_OPTIONS = [
    click.Option(["--n"], type=_COUNT, help="Sweep: grow to this many items."),
    click.Option(["--repeats"], type=_COUNT, help="Sweep: grow to this many repeats."),
    click.Option(["--arms"], metavar="LIST", help="Sweep: add these arms."),
    click.Option(["--ladder"], metavar="LIST", help="Sweep: add these thinking budgets."),
    click.Option(
        ["--stop"], type=_choice("none"), help="Sweep: buy the samples that early stopping skipped."
    ),
    click.Option(["--base-url"], metavar="URL", help="Sweep: a one-off server for the --model to add."),
    click.Option(["--api"], metavar="FORMAT", help="Sweep: its wire format.  [default: openai-chat]"),
    click.Option(["--key-env"], metavar="NAME", help="Sweep: the variable that holds its key."),
    click.Option(["--price"], metavar="HIT,MISS,OUTPUT", help="Sweep: its USD per million tokens."),
    click.Option(["--free"], is_flag=True, help="Sweep: it costs nothing."),
]
SHARED_RESUME_OPTIONS = ("model", "caps")  # A search's, which a sweep takes as well.


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def _self_check(as_json: bool) -> int:
    from producer.kinds.sweep.self_check import checks

    found = dict(checks())
    passed = all(found.values())
    if as_json:
        click.echo(json.dumps({"passed": passed, "checks": found}))
    else:
        click.echo("\n".join(f"{'ok    ' if held else 'FAILED'} {check}" for check, held in found.items()))
    return 0 if passed else 1


@click.command()
@click.option(
    "--suite",
    multiple=True,
    metavar="LIST",
    help="countdown5, countdown6, countdown7, gsm8k, math500, custom.",
)
@click.option("--model", multiple=True, metavar="LIST", help="One model, or several to compare.")
@click.option("--n", type=_COUNT, help="Items.  [default: 12 for Countdown, else all]")
@click.option("--seed", multiple=True, metavar="LIST", help="Picks the items.  [default: 0]")
@click.option("--repeats", type=_COUNT, help="Times each item is sampled afresh.  [default: 1]")
@click.option(
    "--arms",
    multiple=True,
    metavar="LIST",
    help="Such as offx1,lowx4, or effort-curve.  [default: e1, fitted to the model's efforts]",
)
@click.option("--ladder", metavar="LIST", help="Thinking budgets for a local model, such as 64,256,1024.")
@stop_option
@ties_option
@select_option
@click.option("--independent", is_flag=True, default=None, help="Give every arm its own samples.")
@click.option("--temperature", type=float, help="Where the model takes one.  [default: 0.7]")
@click.option("--top-p", type=float, help="Where the model takes it.")
@click.option("--top-k", type=_COUNT, help="Where the model takes it.")
@click.option("--system", metavar="TEXT", help="A system prompt, or a file that holds one.")
@click.option("--few-shot", type=FILE, help="Worked examples, sent as turns before each question.")
@click.option("--shots", type=_COUNT, help="How many of those examples.  [default: all]")
@click.option(
    "--tier", metavar="NAME", help="The output cap: long, edge, open, routine, extraction.  [default: long]"
)
@click.option("--max-tokens", type=_COUNT, help="An output cap in place of the tier's.")
@click.option("--adaptive-cap", is_flag=True, default=None, help="Let the cap move between blocks of items.")
@click.option("--data", type=FILE, help="The problems, as JSONL, JSON, CSV or Parquet; or hf:OWNER/NAME.")
@click.option("--hf-config", metavar="NAME", help="The configuration of an hf: data set.")
@click.option("--hf-split", metavar="NAME", help="Its split.  [default: test, or the only one]")
@click.option(
    "--key-is",
    type=_choice("letter", "text", "index0", "index1"),
    help="How a key names its choice, if the file leaves doubt.",
)
@click.option(
    "--shuffle/--no-shuffle", default=None, help="Reorder the choices.  [default: if their order tells]"
)
@click.option("--levels", metavar="LIST", help="MATH-500 levels, such as 4,5.")
@click.option(
    "--columns", multiple=True, metavar="LIST", help="Such as question=Task,answer=meta.key,group=Topic."
)
@click.option("--prompt", type=FILE, help="A Jinja template that uses {{ question }} or other columns.")
@answers_option
@grader_option
@click.option("--judge", metavar="MODEL", help="A model that grades free-form answers against the key.")
@scorer_option
@click.option("--batch", type=FILE, help="A TOML file of these options, for one sweep or many.")
@click.option("--self-check", is_flag=True, help="Test the budget guard and the graders offline, and exit.")
@endpoint_options
@run_options
def sweep(batch: Path | None, self_check: bool, endpoint: Endpoint, options: RunFlags, **flags: Any) -> int:
    """Compare thinking harder with sampling more, at equal spend.

    An arm is an effort and a number of samples that vote. Each model, suite and seed in a LIST
    (commas between them) is one sweep, and --budget covers them all.

    \b
    Examples:
      producer sweep --suite countdown6 --n 12 --model simulator
      producer sweep --suite gsm8k --n 200 --arms effort-curve --dry-run
      producer sweep --suite gsm8k --n 30 --api llama.cpp
      producer sweep --suite custom --data problems.csv --arms offx4,highx1
      producer resume --n 400 --arms lowx4
    """
    if self_check:
        return _self_check(options.as_json)
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.sweep.drafting import draft
    from producer.kinds.sweep.options.choices import gather

    return launch(context, draft(context, gather(given(flags), batch), endpoint, options.budget), options)


@click.command()
@run_argument
@stop_option
@ties_option
@select_option
@answers_option
@grader_option
@scorer_option
@as_json
def rescore(run: str | None, as_json: bool, **flags: Any) -> None:
    """Score a sweep again from its stored replies, with no call.

    Options that are left out stay as the sweep had them. The run is not changed; the new tables go to
    a folder inside its own. RUN is by default the latest run that you started in this folder.

    \b
    Examples:
      producer rescore --stop decided --ties first
      producer rescore 20261225-1140 --grader 'python grade.py'
    """
    from models.folder_lock import locked
    from producer.context import Context
    from producer.kinds.sweep.output import fields, views
    from producer.kinds.sweep.output.summary import Summary
    from producer.kinds.sweep.revising.rescoring import rescored, write_rescored
    from producer.runs.opening import open_own_run
    from producer.text.terminal import SIMULATED, console, plain

    context = Context.load()
    stored = open_own_run(context, run)
    analysis = rescored(stored, given(flags))
    with locked(context.folder(stored.id)):
        folder = write_rescored(stored, analysis, context.folder(stored.id))
    if as_json:
        click.echo(json.dumps(fields.json_object(analysis) | {"folder": str(folder)}))
        return
    out = console()
    if stored.simulated:
        out.print(SIMULATED, style="magenta")
    out.print(views.findings(Summary.of(analysis)))
    out.print(plain(f"\nNo call was made. Results: {folder}"), soft_wrap=True)
