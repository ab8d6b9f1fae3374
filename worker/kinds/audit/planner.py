"""The planner of `producer audit`, which has one form for a single proof and one for a paper."""

from models.spec import RunSpec
from worker.kinds.audit.paper.params import is_paper
from worker.kinds.audit.paper.planner import PaperPlanner
from worker.kinds.audit.single import AuditPlanner


def _planner(spec: RunSpec) -> PaperPlanner | AuditPlanner:
    return PaperPlanner(spec) if is_paper(spec) else AuditPlanner(spec)


PLANNER = _planner
