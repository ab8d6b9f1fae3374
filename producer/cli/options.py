"""Options that several commands share. Only click is imported here, to keep `--help` quick."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from decimal import Decimal, InvalidOperation
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

from models.billing.money import MAX_BUDGET
from models.errors import UserError
from producer.run_options import MAX_CONCURRENCY, Endpoint, RunOptions, seconds_in

MAX_NAME = 80
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


class Dollars(click.ParamType[Decimal]):
    name = "usd"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Decimal:
        try:
            amount = Decimal(str(value).removeprefix("$"))
            if 0 <= amount <= MAX_BUDGET:
                return amount
        except InvalidOperation:
            pass
        self.fail(f"{value!r} is not an amount from 0 to {MAX_BUDGET} dollars, such as 2.50", param, ctx)


class Duration(click.ParamType[float]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return seconds_in(str(value))
        except UserError as error:
            self.fail(str(error), param, ctx)


def _name(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not (value.strip() and value.isprintable() and len(value) <= MAX_NAME):
        raise click.BadParameter(f"give 1 to {MAX_NAME} printable characters")
    return value and value.strip()


run_name = click.option("--name", callback=_name, help="A title for the run, which then serves as RUN.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
run_argument = click.argument("run", required=False)
progress_file = click.option(
    "--progress-file", type=click.Path(dir_okay=False), help="Append progress to this file as JSON lines."
)


@dataclass(frozen=True)
class RunFlags(RunOptions):
    """A run's options, and how the command shows it."""

    as_json: bool = False
    progress_file: str | None = None


def together(*options: Decorator) -> Decorator:
    """A decorator that adds all of `options`, in their order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def _bundle(name: str, bundle: type[Any], *options: Decorator) -> Decorator:
    """A decorator that adds `options` and hands their values over as the one argument `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundled(**given: Any) -> Any:
            values = {field.name: given.pop(field.name) for field in fields(bundle) if field.name in given}
            return command(**given, **{name: bundle(**values)})

        return together(*options)(bundled)

    return decorate


def _running(budget: str, concurrency: str) -> Decorator:
    """The options of every command that spends. The arguments are the defaults that its help names."""
    return together(
        click.option("--budget", type=Dollars(), help=f"The whole run's dollar cap.  [default: {budget}]"),
        click.option(
            "--daily-budget",
            type=Dollars(),
            help="Hold calls once all runs together spend this in a UTC day.",
        ),
        click.option(
            "--soft-cap/--hard-cap",
            default=None,
            help="Let calls start whose worst case the cap cannot cover (Grok, billed agent CLIs). "
            "They may pass it.",
        ),
        click.option(
            "--concurrency",
            type=click.IntRange(1, MAX_CONCURRENCY),
            help=f"Calls at once.  [default: {concurrency}]",
        ),
        click.option(
            "--off-peak/--any-hour", default=None, help="Hold calls until the provider's cheap hours."
        ),
        click.option(
            "--patience",
            type=Duration(),
            help="How long each reply may take, such as 2h or 24h, if that makes it cheaper.",
        ),
        click.option("--detach", is_flag=True, help="Return at once; the run goes on in the background."),
        as_json,
        progress_file,
    )


_dry_run = click.option("--dry-run", is_flag=True, help="Print the calls and their cost, and spend nothing.")

run_options = _bundle("options", RunFlags, run_name, _dry_run, _running("10", "64"))
_release = click.option(
    "--release-unsettled",
    type=Dollars(),
    help="What the provider billed for all the run's unsettled calls. The rest of what they hold is freed.",
)
resume_options = _bundle("options", RunFlags, _running("unchanged", "unchanged"), _release)

endpoint_options = _bundle(
    "endpoint",
    Endpoint,
    click.option("--base-url", metavar="URL", help="A one-off server for --model. Needs --price or --free."),
    click.option(
        "--api",
        metavar="FORMAT",
        help="The wire format at --base-url. For a server on this machine, llama.cpp, ollama or vllm needs "
        "no other option.  [default: openai-chat]",
    ),
    click.option("--key-env", metavar="NAME", help="The variable that holds the key for --base-url."),
    click.option("--price", metavar="HIT,MISS,OUTPUT", help="USD per million tokens."),
    click.option("--free", is_flag=True, help="The model costs nothing."),
)
