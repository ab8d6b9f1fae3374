"""Commands that stop a run."""

import click

from producer.options import as_json, run_argument

CANCEL_SECONDS = 10  # Workers stop their calls at the next heartbeat, well within this.
POLL_SECONDS = 0.05


@click.command()
@run_argument
@as_json
def pause(run: str | None, as_json: bool) -> None:
    """Start no more calls. Those in flight finish and are stored."""
    from models import runs
    from models.errors import UserError
    from producer.context import Context
    from producer.opening import open_run
    from producer.views.run import print_status

    context = Context.load()
    record = open_run(context, run)
    with record.database.write() as tx:
        runs.stop(tx, record.id, runs.State.PAUSED, "Paused on request.")
    record = record.afresh()
    if record.state is not runs.State.PAUSED:
        raise UserError(f"Run {record.id} is {record.state}, so there is nothing to pause.")
    print_status(context, record, as_json=as_json)


@click.command()
@run_argument
@as_json
def cancel(run: str | None, as_json: bool) -> None:
    """End a run for good. Calls in flight are stopped, and booked as unsettled."""
    import time

    from models import queue, runs
    from models.errors import UserError
    from models.settings import environment
    from producer.context import Context
    from producer.opening import open_run
    from producer.views.run import print_status
    from worker.engine.recall import recall

    context = Context.load()
    record = open_run(context, run)
    if record.state is runs.State.DONE:
        raise UserError(f"Run {record.id} is done, so there is nothing to cancel.")
    with record.database.write() as tx:
        runs.cancel(tx, record.id)
    deadline = time.monotonic() + CANCEL_SECONDS
    while time.monotonic() < deadline:
        with record.database.read() as tx:
            if not queue.in_flight(tx, record.id):
                break
        time.sleep(POLL_SECONDS)
    recall(record.database, record.id, environment())
    print_status(context, record.afresh(), as_json=as_json)
