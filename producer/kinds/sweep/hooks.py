"""How the shared commands show and extend a sweep."""

from typing import Any

from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Hooks, Revision
from producer.kinds.sweep import exports, views
from producer.kinds.sweep.analysis import analyse
from producer.kinds.sweep.summary import summarise
from worker.kinds.sweep.design import Batch


def _revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    from producer.kinds.sweep.drafting import revise  # `status` has no need of suites and templates.

    return revise(run, given)


HOOKS = Hooks(
    fields=lambda run: summarise(run).fields,
    board=views.board,
    closing=lambda run: views.findings(summarise(run)),
    write=lambda run, folder: exports.write(analyse(run), folder),
    # Not the share of the lanes that exist: an adaptive cap opens them a block at a time.
    share_done=lambda run: run.lane_counts()[0] / Batch.of(run.spec).trials,
    revise=_revise,
)
