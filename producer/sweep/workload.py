"""How the shared commands show and extend a sweep."""

from producer.sweep import exports, views
from producer.sweep.analysis import analyse
from producer.sweep.drafting import revise
from producer.workload import StoredRun, Workload
from worker.sweep.design import Batch


def _share_done(run: StoredRun) -> float:
    """Lanes alone would not do: an adaptive cap opens them a block at a time."""
    sweeps = Batch.model_validate(run.spec.params).sweeps
    return run.lane_counts()[0] / sum(sweep.items * sweep.repeats for sweep in sweeps)


WORKLOAD = Workload(
    fields=lambda run: exports.json_fields(analyse(run)),
    board=views.board,
    events=lambda run: [],
    closing=views.closing,
    write=lambda run, folder: exports.write(analyse(run), folder),
    share_done=_share_done,
    revise=revise,
)
