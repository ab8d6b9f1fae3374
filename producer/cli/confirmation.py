"""`--confirm` in a terminal: asks whether the restated problem is the one that is meant."""

import click

from producer.cli.options import RunFlags
from producer.cli.running import resume_run
from producer.context import Context
from producer.exit_codes import Exit
from producer.kinds.contract import Draft
from producer.kinds.search.steering import revise
from producer.kinds.search.stored import state_of
from producer.runs.opening import open_own_run


def confirm(context: Context, drafted: Draft, options: RunFlags, code: int) -> int:
    """Resumes the run if the user approves. Takes its exit code so far, and returns the command's."""
    if code != Exit.PAUSED:
        return code
    run = open_own_run(context, None)
    # If another run has been started meanwhile, the pause has already said how to approve this one.
    restated = run.spec == drafted.spec and state_of(run).statement is not None
    if restated and click.confirm("Is that the problem you mean?", err=True):
        return resume_run(context, run, revise(context, run, {"approve": True}), options)
    return code
