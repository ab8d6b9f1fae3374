"""Who audits, and with what. Both forms of an audit share it."""

from models.frozen import Frozen
from models.spec import RunSpec
from worker.planning.steps import Steps
from worker.planning.templates import Templates
from worker.proof.roles.asking import Asker
from worker.proof.roles.cast import Cast, Role
from worker.tools.library.passages import Shelf

ROLES = (Role.HUNTER, Role.FINAL_AUDITOR, Role.CHECKER)
# The prompts that an audit renders. A change to any other leaves its verdicts good for `--from`.
PROMPTS = ("base", "hunter", "auditor", "objection", "certificate", "follow_up", "library", "lookup")


class RefereeParams(Frozen):
    cast: Cast
    checklist: tuple[str, ...] = ()
    references: str = ""
    library: tuple[Shelf, ...] = ()
    final_auditors: int
    experiments: int


class Referees:
    def __init__(self, spec: RunSpec, params: RefereeParams) -> None:
        self._params = params
        self._cast = params.cast.within(spec.models)
        self._templates = Templates(spec.prompts)

    def asker(self, steps: Steps, problem: str = "") -> Asker:
        checklist, references = self._params.checklist, self._params.references
        return Asker(
            steps,
            self._templates,
            self._cast,
            problem,
            checklist,
            references,
            reference_readers=ROLES,
            shelves=self._params.library,
        )
