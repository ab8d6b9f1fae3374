"""`producer compare`."""

import json

import click

from producer.cli.options import as_json

MAX_RUNS = 20  # Their samples are all held at once.


@click.command()
@click.argument("runs", metavar="RUN RUN...", nargs=-1, required=True)
@as_json
def compare(runs: tuple[str, ...], as_json: bool) -> None:
    """Rank the arms of several sweep runs together, and list the items that changed.

    RUN is a name, an id or a unique prefix. Only the items that the runs share are compared, and changes
    are counted from the first RUN. No call is made.

    \b
    Examples:
      producer compare baseline new-prompt
      producer compare 3f2a 91c0 --json
    """
    if not 2 <= len(runs) <= MAX_RUNS:
        raise click.UsageError(f"Name 2 to {MAX_RUNS} runs")
    from models.folder_lock import locked
    from producer.context import Context
    from producer.kinds.sweep.comparing import output
    from producer.kinds.sweep.comparing.across_runs import compare_runs
    from producer.runs.opening import open_run
    from producer.text.terminal import console, plain

    context = Context.load()
    comparison = compare_runs([open_run(context, run) for run in runs])
    folder = context.folder("-".join(["compare", *(run.id[-4:] for run in comparison.runs)]))
    with locked(folder):
        output.write(comparison, folder)
    if as_json:
        click.echo(json.dumps(comparison.fields() | {"folder": str(folder)}))
        return
    out = console()
    for line in output.lines(comparison):
        out.print(line)
    out.print(plain(f"No call was made. Report: {folder / 'report.html'}"), soft_wrap=True)
