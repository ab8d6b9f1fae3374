"""Hands each view of an audit to the form that the run has."""

from models.store.stored_run import StoredRun
from producer.exit_codes import Exit
from producer.kinds.audit.paper import hooks as paper
from producer.kinds.audit.single import hooks as single
from producer.kinds.audit.written import hooks as written
from producer.kinds.contract import Hooks
from worker.kinds.audit.paper.params import is_paper
from worker.proof.state.scrutiny import AuditOutcome


def _form(run: StoredRun) -> Hooks:
    if run.spec.params.get("commission"):
        return written.HOOKS
    return paper.HOOKS if is_paper(run.spec) else single.HOOKS


HOOKS = Hooks(
    fields=lambda run: _form(run).fields(run),
    board=lambda run: _form(run).board(run),
    closing=lambda run: _form(run).closing(run),
    write=lambda run, folder: _form(run).write(run, folder),
    exit_code=lambda run: Exit.OK if run.outcome == AuditOutcome.PASSED else Exit.NOT_PROVED,
)
