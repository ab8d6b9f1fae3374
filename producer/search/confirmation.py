"""`--confirm` in a terminal: asks whether the restated problem is the one that is meant."""

import click

from producer.context import Context
from producer.exit_codes import Exit
from producer.launch import resume_run
from producer.opening import open_run
from producer.options import RunOptions
from producer.search.steering import revise
from producer.search.stored import picture_of
from producer.workload import Draft


def confirm(context: Context, drafted: Draft, options: RunOptions, code: int) -> int:
    """Takes the exit code of the run so far, and returns the command's."""
    if code != Exit.PAUSED:
        return code
    run = open_run(context, None)
    # If another run has been started meanwhile, the pause has already said how to approve this one.
    restated = run.spec == drafted.spec and picture_of(run).statement is not None
    if restated and click.confirm("Is that the problem you mean?", err=True):
        return resume_run(context, run, revise(context, run, {"approve": True}), options)
    return code
