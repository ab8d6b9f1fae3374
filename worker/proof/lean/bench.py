"""Asks a worker's Lean for surveys, trials, look-ups and verdicts, as jobs of a lane."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from pydantic_core import to_json

from models.frozen import Frozen, Json
from models.jobs import ToolRun
from worker.planning.steps import Steps
from worker.proof.roles.cast import Role
from worker.tools.lean.reports import (
    Found,
    LeanOutcome,
    Lookup,
    Outcomes,
    Part,
    SurveyRequest,
    Surveys,
    Trials,
)
from worker.tools.lean.setup import LeanFile, Setup
from worker.tools.lean.verdict import FilledFile, FilledProject, LeanVerdict

CHECK_SHARE = 0.3  # Of a file's time, for one check. Lean's own limit on heartbeats usually ends it sooner.


class LeanJobFailed(Exception):
    """A job that the work cannot go on without. The message is the job's failure."""


@dataclass(frozen=True)
class Bench:
    """A lane's way to Lean. All the trials of a lane are in one file."""

    steps: Steps
    setup: Setup
    file: LeanFile = field(default_factory=LeanFile)
    route: str | None = None

    @property
    def seconds(self) -> int:
        return max(round(self.setup.limits.seconds * CHECK_SHARE), 1)

    def _ask(self, task: str, question: object, request: Callable[[], Frozen]) -> Json:
        """Lean's answer. The job's key holds a hash of the question, so it is never taken for another's."""
        ended = self.steps.need(
            f"lean/{task}-{hashlib.sha256(to_json(question)).hexdigest()[:32]}",
            lambda key: ToolRun(
                key=key, role=Role.FORMALIZER, route=self.route, tool="lean", arguments=request().stored()
            ),
        )
        if ended.failure:
            raise LeanJobFailed(ended.failure)
        return ended.value

    def survey(self, files: Mapping[str, LeanFile]) -> Surveys:
        request = SurveyRequest(setup=self.setup, files=files)
        return Surveys.model_validate(self._ask("survey", request, lambda: request))

    def trials(self, parts: Sequence[Part]) -> tuple[tuple[LeanOutcome, ...], ...]:
        """The outcomes of each part's trials. A new limit repeats none, so a conversation keeps its past."""
        question = [(part.place, [trial.steps for trial in part.trials]) for part in parts]
        answer = self._ask("trials", question, lambda: Trials(setup=self.setup, file=self.file, parts=parts))
        return Outcomes.model_validate(answer).parts

    def look_up(self, place: int, searches: Sequence[str], reads: Sequence[str], characters: int) -> Found:
        question = {"place": place, "searches": searches, "reads": reads}
        answer = self._ask(
            "lookup",
            question,
            lambda: Lookup(setup=self.setup, file=self.file, characters=characters, **question),
        )
        return Found.model_validate(answer)

    def gate(self, request: FilledFile | FilledProject) -> LeanVerdict:
        return LeanVerdict.model_validate(self._ask(request.task, request, lambda: request))
