"""Commands that set a stopped run going again."""

from typing import Any

import click
from click.core import ParameterSource

from producer.cli.commands import optimize, solve, submit, sweep
from producer.cli.options import RunFlags, resume_options, run_argument

OPTIONS = {
    "search": submit.RESUME_OPTIONS,
    "sweep": sweep.RESUME_OPTIONS,
    "list": submit.LIST_RESUME_OPTIONS,
    "optimize": optimize.RESUME_OPTIONS,
}
# Those of other kinds that a kind takes too.
SHARED = {
    "sweep": sweep.SHARED_RESUME_OPTIONS,
    "optimize": optimize.SHARED_RESUME_OPTIONS,
    "solve": solve.SHARED_RESUME_OPTIONS,
}


@click.command()
@run_argument
@resume_options
@click.pass_context
def resume(ctx: click.Context, /, run: str | None, options: RunFlags, **changes: Any) -> int:
    """Go on with a run, or extend one that is done. No stored reply is bought again.

    RUN is an id or a unique prefix, by default the latest run that you started in this folder. --budget is
    the cap for the whole run. For a sweep, --model adds a model, and --max-tokens draws the arms with cut
    replies again; for a solve, it asks again the questions that were cut off.

    \b
    Examples:
      producer resume
      producer resume --budget 25 --rounds 4 --role auditor=deepseek-v4-pro
      producer resume --n 100 --arms offx1,offx4,highx1
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import ready_to_resume, resume_run
    from producer.kinds.contract import hooks_of
    from producer.runs.opening import open_own_run

    record = open_own_run(context, run)
    given = {k: v for k, v in changes.items() if ctx.get_parameter_source(k) is ParameterSource.COMMANDLINE}
    shared = SHARED.get(record.kind, ())
    for kind, theirs in OPTIONS.items():
        for option in theirs:
            foreign = kind != record.kind and (kind, record.kind) != ("search", "list")
            if foreign and option.name in given and option.name not in shared:
                its, ours = (f"{'an' if each[0] in 'ao' else 'a'} {each}" for each in (kind, record.kind))
                its += " run" * (kind == "optimize")
                raise click.UsageError(f"{option.opts[0]} is for {its}, and {record.id} is {ours} run", ctx)
    record = ready_to_resume(record)
    revise = hooks_of(record.kind).revise
    changed = given or record.kind == "optimize"  # One that has stalled goes on.
    revision = revise(context, record, given) if revise and changed else None
    return resume_run(context, record, revision, options)


resume.params += [option for theirs in OPTIONS.values() for option in theirs]


@click.command()
@run_argument
@resume_options
def retry(run: str | None, options: RunFlags) -> int:
    """Try a run's failed jobs again, finish its unfinished checks, and go on with the run.

    RUN is by default the latest run that you started in this folder.
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import ready_to_resume, resume_run
    from producer.runs.opening import open_own_run

    record = ready_to_resume(open_own_run(context, run))
    return resume_run(context, record, None, options, retry_failed=True)
