"""Asks a worker's Lean for surveys, trials and verdicts, as jobs of a lane."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from models.frozen import Json
from models.jobs import ToolRun
from worker.planning.steps import Steps
from worker.proof.roles.cast import Role
from worker.tools.lean.reports import LeanOutcome, Outcomes, Part, Survey, SurveyRequest, Trials
from worker.tools.lean.verdict import FilledFile, LeanVerdict


class LeanJobFailed(Exception):
    """A job that the work cannot go on without. The message is the job's failure."""


@dataclass(frozen=True)
class Bench:
    steps: Steps
    project: str | None
    challenge: str | None = None  # The source of the module `Challenge`, if the file imports that.
    route: str | None = None

    def _ask(self, request: SurveyRequest | Trials | FilledFile) -> Json:
        """Lean's answer. The job's key holds a hash of the request, so it is never taken for another's."""
        key = f"lean/{request.task}-{hashlib.sha256(request.model_dump_json().encode()).hexdigest()[:32]}"
        ended = self.steps.need(
            key,
            lambda key: ToolRun(
                key=key, role=Role.FORMALIZER, route=self.route, tool="lean", arguments=request.stored()
            ),
        )
        if ended.failure:
            raise LeanJobFailed(ended.failure)
        return ended.value

    def survey(self, source: str) -> Survey:
        request = SurveyRequest(source=source, challenge=self.challenge, project=self.project)
        return Survey.model_validate(self._ask(request))

    def trials(self, parts: Sequence[Part]) -> tuple[tuple[LeanOutcome, ...], ...]:
        """The outcomes of each part's trials."""
        request = Trials(parts=tuple(parts), challenge=self.challenge, project=self.project)
        return Outcomes.model_validate(self._ask(request)).parts

    def gate(self, original: str, filled: str) -> LeanVerdict:
        request = FilledFile(original=original, filled=filled, project=self.project)
        return LeanVerdict.model_validate(self._ask(request))
