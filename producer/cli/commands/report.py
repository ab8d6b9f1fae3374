"""`producer report`."""

import json

import click

from producer.cli.options import as_json, run_argument


@click.command()
@run_argument
@click.option("--open", "show", is_flag=True, help="Open the report in your browser.")
@as_json
def report(run: str | None, show: bool, as_json: bool) -> None:
    """Write a run's report and result files again.

    RUN is an id or a unique prefix, by default the latest run. It may be unfinished. Everything is
    rebuilt from the database, and no model is called.

    \b
    Examples:
      producer report --open
      producer report 20261225-114057 --json
    """
    import webbrowser

    from producer.context import Context
    from producer.runs.opening import open_run
    from producer.runs.results import write_results
    from producer.text.terminal import SIMULATED, plain

    context = Context.load()
    stored = open_run(context, run)
    folder = write_results(context, stored)
    page = folder / "report.html"
    if as_json:
        fields = {"run": stored.id, "state": stored.state, "simulated": stored.simulated}
        click.echo(json.dumps(fields | {"folder": str(folder), "report": str(page)}))
    else:
        if stored.simulated:
            click.echo(SIMULATED, err=True)
        click.echo(plain(str(page)))
    if show and not webbrowser.open(page.as_uri()):
        click.echo("No browser was found. Open that file yourself.", err=True)
