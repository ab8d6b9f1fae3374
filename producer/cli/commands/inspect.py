"""Commands that look at runs and change nothing."""

import json

import click

from producer.cli.options import as_json, progress_file, run_argument


@click.command()
@click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many of the latest."
)
@as_json
def runs(limit: int, as_json: bool) -> None:
    """List runs, newest first."""
    from producer.cli.views.runs import print_runs
    from producer.context import Context

    print_runs(Context.load(), limit, as_json=as_json)


@click.command()
@run_argument
@click.option("--mine", is_flag=True, help="With no RUN: the latest that you started in this folder.")
@as_json
def status(run: str | None, mine: bool, as_json: bool) -> None:
    """Show how a run stands, and why anything waits.

    RUN is an id or a unique prefix, by default the latest run.
    """
    from producer.cli.views.run import print_status
    from producer.context import Context
    from producer.runs.opening import open_own_run, open_run

    context = Context.load()
    print_status(context, (open_own_run if mine else open_run)(context, run), as_json=as_json)


@click.command()
@run_argument
@as_json
@progress_file
def watch(run: str | None, as_json: bool, progress_file: str | None) -> int:
    """Follow a run until it stops, then write its results.

    Ctrl-C stops watching and leaves the run going. The exit code is the run's.
    """
    from models.store.stored_run import StoredRun
    from producer.cli.progress import ProgressDisplay
    from producer.cli.views.run import print_status
    from producer.context import Context
    from producer.runs.opening import open_run, recover_dead_stack
    from producer.runs.results import write_results
    from producer.runs.status import exit_code

    context = Context.load()
    record = open_run(context, run)

    def each_poll(current: StoredRun) -> bool:
        recover_dead_stack(context, current.database)
        return True

    ProgressDisplay(record, context.settings, progress_file).until_stopped(each_poll)
    record = record.afresh()
    write_results(context, record)
    print_status(context, record, as_json=as_json)
    return exit_code(record)


@click.command()
@click.argument("job", type=click.IntRange(1, 2**31 - 1), required=False)
@click.option("--run", metavar="RUN", help="The run whose jobs to list.  [default: the latest]")
@as_json
def show(job: int | None, run: str | None, as_json: bool) -> None:
    """Print a job's prompt, reasoning, reply and cost.

    \b
    Examples:
      producer show        # lists the latest run's jobs, with their numbers
      producer show 17
    """
    from producer.cli.views import job as job_view
    from producer.context import Context
    from producer.runs.opening import open_run, open_runs

    context = Context.load()
    if job is None:
        fields, print_text = job_view.listing(open_run(context, run)), job_view.print_listing
    else:
        fields, print_text = job_view.details(open_runs(context), job), job_view.print_details
    if as_json:
        click.echo(json.dumps(fields))
    else:
        print_text(fields)
