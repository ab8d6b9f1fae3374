"""Commands that stop a run."""

import click

from producer.cli.options import as_json, run_argument


@click.command()
@run_argument
@as_json
def pause(run: str | None, as_json: bool) -> None:
    """Start no more calls. Those in flight finish and are stored.

    RUN is by default the latest run that you started in this folder.
    """
    from models.errors import UserError
    from models.store.runs import RunState
    from producer.cli.views.run import print_status
    from producer.context import Context
    from producer.runs import control
    from producer.runs.opening import open_own_run

    context = Context.load()
    record = control.pause(open_own_run(context, run))
    if record.state is not RunState.PAUSED:
        raise UserError(f"Run {record.id} is {record.state}, so there is nothing to pause.")
    print_status(context, record, as_json=as_json)


@click.command()
@run_argument
@as_json
def cancel(run: str | None, as_json: bool) -> None:
    """End a run for good. Calls in flight are stopped, and booked as unsettled.

    Batches are cancelled at the provider, and what they had finished is booked. RUN is by default the
    latest run that you started in this folder.
    """
    from producer.cli.views.run import print_status
    from producer.context import Context
    from producer.runs import control
    from producer.runs.opening import open_own_run

    context = Context.load()
    print_status(context, control.cancel(open_own_run(context, run)), as_json=as_json)
