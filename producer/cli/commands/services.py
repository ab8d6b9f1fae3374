"""Commands that run or prepare a fleet's services."""

import json
from typing import Any

import click

from producer.cli.options import as_json
from producer.run_options import MAX_CONCURRENCY

FAULTS = (
    "400",
    "401",
    "402",
    "429",
    "500",
    "502",
    "503",
    "529",
    "cut",
    "stall",
    "empty",
    "zero-usage",
    "total-only",
)


@click.command()
@click.option(
    "--concurrency",
    type=click.IntRange(1, MAX_CONCURRENCY),
    default=64,
    show_default=True,
    help="Jobs at once.",
)
@click.option("--verbose", is_flag=True, help="Log every job.")
def worker(concurrency: int, verbose: bool) -> None:
    """Serve a fleet's queue until SIGTERM or Ctrl-C, then finish the calls in flight.

    \b
    Example:
      export PROOFMILL_BROKER_URL=redis://:PASSWORD@HOST:6379/0
      export PROOFMILL_DATABASE_URL=postgresql://proofmill:PASSWORD@HOST/proofmill
      DEEPSEEK_API_KEY=... producer worker --concurrency 200
    """
    from producer.fleet.worker import run_worker

    run_worker(concurrency, verbose=verbose)


@click.command()
@as_json
def migrate(as_json: bool) -> None:
    """Create the database's tables, or bring them up to this release."""
    from models.config.settings import Settings
    from models.store import schema
    from models.store.database import Database

    database = Database(Settings.load())
    schema.migrate(database)
    click.echo(json.dumps({"schema": schema.HEAD}) if as_json else f"{database} has schema {schema.HEAD}.")


def _chances(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    pairs = (item.partition("=") for item in given)
    kinds, chances = click.Choice(FAULTS), click.FloatRange(0, 1)
    return {kinds.convert(kind, param, ctx): chances(chance, param, ctx) for kind, _, chance in pairs}


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--latency", type=click.FloatRange(0, 86400), default=0, help="Seconds before a reply starts.")
@click.option("--tokens-per-second", type=click.FloatRange(0, min_open=True), help="The pace of each reply.")
@click.option(
    "--fault",
    "faults",
    metavar="KIND=CHANCE",
    multiple=True,
    callback=_chances,
    help=f"Repeatable. Kinds: {', '.join(FAULTS)}.",
)
@click.option("--seed", type=int, default=0, help="Seeds the faults.")
@click.option("--always-think", is_flag=True, help="Reason even when asked not to.")
@as_json
def simulator(port: int, host: str, as_json: bool, **behaviour: Any) -> None:
    """Serve scripted replies in DeepSeek's wire format. GET /bill gives its own count.

    `--model simulator` starts one by itself. Run your own for latency or faults:

    \b
      producer simulator --port 8000 --latency 2 --fault 429=0.1 --fault cut=0.05
      PROOFMILL_SIMULATOR_URL=http://127.0.0.1:8000 producer submit problem.md --model simulator
    """
    from producer.cli.listening import listening
    from producer.simulator.provider import Behaviour
    from producer.simulator.server import Simulator
    from producer.text.terminal import SIMULATED

    with listening(host, port, "--host"):
        server = Simulator(Behaviour(**behaviour), host=host, port=port)
    text = f"{SIMULATED}\nServing {server.url}/chat/completions. Ctrl-C stops."
    click.echo(json.dumps({"url": server.url, "simulated": True}) if as_json else text)
    server.serve_forever()
