"""What a fill is asked to do."""

from collections.abc import Mapping
from decimal import Decimal
from enum import StrEnum

from models.frozen import Frozen
from worker.proof.lean.records import ProverParams
from worker.proof.roles.cast import Cast
from worker.tools.lean.module_names import imported
from worker.tools.lean.reports import Survey, SurveyRequest
from worker.tools.lean.setup import LeanFile, LeanLimits, Setup
from worker.tools.lean.sources import for_lean, normalized


class Layout(StrEnum):
    """What the user named."""

    FILE = "file"
    PROJECT = "project"
    STATEMENTS = "statements"  # A folder or a table of files that stand alone.


class FillFile(Frozen):
    name: str  # Its path in the diff.
    raw: str  # With any byte order mark, and its own line ends.
    module: str | None = None  # If it is one of the modules that the run stores.
    group: int = 0  # Files that imports connect are gated together.
    whole: bool = True  # Or else only the declarations in `only` are worked on.


class FillParams(Frozen):
    name: str
    layout: Layout = Layout.FILE
    files: tuple[FillFile, ...]  # By group, and each after those that it imports.
    only: tuple[str, ...] = ()
    benchmark: bool = False  # No statement may use another.
    answers: bool = False
    project: str | None = None
    limits: LeanLimits = LeanLimits()
    modules: dict[str, str] = {}  # The name of each stored module, by path.
    surveys: dict[str, Survey] | None = None  # By path. None until Lean has read the files.
    cast: Cast | None = None  # None leaves the holes to automation alone.
    prover: ProverParams = ProverParams()
    budget_each: Decimal | None = None

    @property
    def survey_request(self) -> SurveyRequest:
        files = {
            each.name: LeanFile(module=each.module, source="" if each.module else for_lean(each.raw))
            for each in self.files
        }
        return SurveyRequest(setup=Setup(project=self.project, limits=self.limits), files=files)

    def surveyed(self, surveys: Mapping[str, Survey]) -> "FillParams":
        """With only the files that have a hole or a fault, or that import one which is kept, if any has."""
        kept: list[FillFile] = []
        modules: set[str | None] = set()
        for file in self.files:
            survey = surveys[file.name]
            above = self.layout is Layout.PROJECT and not modules.isdisjoint(imported(normalized(file.raw)))
            if survey.commands or survey.faults or survey.complaint or above:
                kept.append(file)
                modules.add(file.module)
        return self.model_copy(update={"files": tuple(kept or self.files), "surveys": surveys})
