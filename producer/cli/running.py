"""What a command does once it has drafted or revised a run: progress, Ctrl-C, results and the exit code."""

import gc
import signal
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click

from models.delivery import Delivery
from models.plural import counted
from models.store import queue, submissions
from models.store.runs import RunState
from models.store.schema import check_writable
from models.store.stored_run import StoredRun
from producer.cli.main import START_ONCE
from producer.cli.options import RunFlags
from producer.cli.progress import ProgressDisplay
from producer.cli.views import patience
from producer.cli.views.dry_run import print_dry_run
from producer.cli.views.run import next_step, print_status
from producer.context import Context
from producer.exit_codes import Exit
from producer.kinds.contract import Draft, Revision, hooks_of
from producer.runs import control
from producer.runs import launch as runs
from producer.runs.patience import Outlook, worth_mentioning
from producer.runs.remarks import local_models
from producer.runs.repeats import AlreadyStarted
from producer.runs.status import exit_code
from producer.text.terminal import one_line


def launch(context: Context, draft: Draft, options: RunFlags) -> int:
    """Starts a run and sees it to its stop. Returns the command's exit code."""
    draft = replace(draft, title=options.name or draft.title)
    terms = runs.terms_for(context, draft, options)
    for line in local_models(draft.spec.models.values()):
        click.echo(one_line(line, 600), err=True)
    if options.dry_run:
        problems = [*runs.lacks(context, draft.spec), *filter(None, [runs.unaffordable(draft, terms)])]
        print_dry_run(draft, terms, problems, options.patience, as_json=options.as_json)
        return 0
    _check_progress_file(options)
    warn(draft.warnings)
    command = click.get_current_context()
    try:
        run = runs.start(context, draft, options, _paths(command), once=command.obj == START_ONCE)
    except AlreadyStarted as repeat:
        warn([str(repeat)])
        return _see_through(context, repeat.run, options)
    if options.patience:
        click.echo(one_line(patience.choices(Outlook.of(draft, options.patience)), 600), err=True)
    elif options.patience is None and (cheaper := worth_mentioning(draft, terms.budget)):
        click.echo(one_line(patience.offer(cheaper), 600), err=True)
    return _see_through(context, run, options)


def _paths(command: click.Context) -> list[Path]:
    """The files and folders that the command was given."""
    values = (value if isinstance(value, tuple) else (value,) for value in command.params.values())
    return [each for each in chain.from_iterable(values) if isinstance(each, Path)]


def ready_to_resume(run: StoredRun) -> StoredRun:
    """The run, once its kind has updated what it stores. A cancelled run is left for `resume` to refuse."""
    if run.state != "cancelled":
        check_writable(run.database)
        warn(hooks_of(run.kind).before_resume(run))
    return run.afresh()


def resume_run(
    context: Context,
    run: StoredRun,
    revision: Revision | None,
    options: RunFlags,
    *,
    retry_failed: bool = False,
) -> int:
    _check_progress_file(options)
    warn(revision.warnings if revision else ())
    unfinished = [member for member in run.members() if member.state is not RunState.DONE]
    if any(runs.lacks_prompts(each.spec) for each in (run, *unfinished[:1])):
        warn(["The prompts that this run began with no longer fit, so it goes on with this release's."])
    return _see_through(
        context, runs.resume(context, run, revision, options, retry_failed=retry_failed), options
    )


def warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {one_line(warning, 600)}", err=True)


def _check_progress_file(options: RunFlags) -> None:
    """Makes a bad path an error before any spend."""
    if options.progress_file:
        Path(options.progress_file).touch()


def _see_through(context: Context, run: StoredRun, options: RunFlags) -> int:
    interrupts = 0 if options.detach else _follow(context, run, options)
    if context.stack:
        context.stack.close()
    run = run.afresh()
    if not options.detach and interrupts < 2:
        from producer.runs.results import write_results

        write_results(context, run)
    if options.detach and not options.as_json:
        click.echo(f"Started {run.id}. To follow it: producer watch {run.id}")
    else:
        status = print_status(context, run, as_json=options.as_json)
        if options.as_json and run.state is not RunState.DONE and run.reason:
            click.echo(f"{one_line(run.reason, 600)} {next_step(status) or ''}", err=True)
    return Exit.INTERRUPTED if interrupts and run.state is not RunState.DONE else exit_code(run)


def _follow(context: Context, run: StoredRun, options: RunFlags) -> int:
    """Shows progress, and returns the number of Ctrl-Cs. The first pauses the run; the second leaves it."""
    display = ProgressDisplay(run, context.settings, options.progress_file)
    display.say(f"Run {run.id}")
    interrupts = answered = 0

    def on_interrupt(*_: object) -> None:
        nonlocal interrupts
        interrupts += 1
        if interrupts > 2:  # Not put off until the next poll, which a database outage may be holding up.
            raise KeyboardInterrupt

    def each_poll(run: StoredRun) -> bool:
        nonlocal answered
        if answered < (seen := interrupts):
            display.say(_pause(run, leaving=seen > 1))
            answered = seen
        elif context.stack and context.stack.lost:
            display.say("The embedded worker died. Starting another; stored replies are kept.")
            runs.replace_stack(context, run)
        return answered < 2

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        from producer.runs.results import preload  # Only now, when it delays no call.

        preload(run.kind)
        gc.freeze()  # Or all that has been loaded is searched for garbage while the results are written.
        display.until_stopped(each_poll)
    finally:
        signal.signal(signal.SIGINT, previous)
    return interrupts


def _pause(run: StoredRun, *, leaving: bool) -> str:
    control.pause(run, "Interrupted by Ctrl-C.")
    with run.database.read() as tx:
        flying = counted(sum(job.started_at is not None for job in queue.in_flight(tx, run.id)), "call")
        waiting = sum(
            each.calls for each in submissions.waiting(tx, run.id) if Delivery(each.delivery).deferred
        )
    if waiting:
        return (
            f"Pausing, with {flying} in flight and {waiting:,} at the provider, which goes on with them. "
            f"To collect them and go on: producer resume {run.id}"
        )
    if leaving:
        return (
            f"Leaving. The worker still stores the {flying} in flight; `producer cancel {run.id}` stops them."
        )
    return (
        f"Pausing, with {flying} in flight. They are paid for, so they may finish; "
        f"Ctrl-C again to leave now. To go on later: producer resume {run.id}"
    )
