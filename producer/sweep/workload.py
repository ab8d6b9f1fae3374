"""How the shared commands show and extend a sweep."""

from typing import Any

from models.stored_run import RunRecord
from producer.context import Context
from producer.sweep import exports, views
from producer.sweep.analysis import analyse
from producer.sweep.summary import summarise
from producer.workload import Revision, Workload
from worker.sweep.design import Batch


def _revise(context: Context, run: RunRecord, given: dict[str, Any]) -> Revision:
    from producer.sweep.drafting import revise  # `status` has no need of suites and templates.

    return revise(run, given)


WORKLOAD = Workload(
    fields=lambda run: summarise(run).fields,
    board=views.board,
    closing=lambda run: views.findings(summarise(run)),
    write=lambda run, folder: exports.write(analyse(run), folder),
    # Not the share of the lanes that exist: an adaptive cap opens them a block at a time.
    share_done=lambda run: run.lane_counts()[0] / Batch.of(run.spec).trials,
    revise=_revise,
)
