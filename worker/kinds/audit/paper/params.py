"""What a run stores of a paper. Reviews add the draft or transcript and the map, and the user responses."""

from functools import cached_property

from models.pictures import Picture
from models.spec import RunSpec
from worker.kinds.audit.paper.commission import Commission
from worker.kinds.audit.paper.examining import Assignment
from worker.kinds.audit.paper.mapping import statements_of
from worker.kinds.audit.paper.parts import PaperMap, Part, divided
from worker.kinds.audit.paper.responses import Response
from worker.kinds.audit.paper.text import Paper
from worker.kinds.audit.referees import RefereeParams


class PaperParams(RefereeParams):
    paper: Paper
    window: int  # The most bytes of it that a prompt shows.
    pictures: tuple[Picture | None, ...] = ()  # Of a PDF's pages, where the models see. None for a blank one.
    transcribed: bool = False  # `paper` is then the transcript of those.
    label: str | None = None  # The one result to audit, with all that it rests on.
    takes_over: bool = False  # The run stores an `Earlier`.
    parts: tuple[Part, ...] = ()  # Empty until the paper is mapped.
    assignments: dict[str, Assignment] = {}  # By key.
    notes: tuple[str, ...] = ()  # For the user, on how the map was made.
    last_key: int = 0  # No later statement gets a key that an earlier version has used.
    responses: tuple[Response, ...] = ()
    repairs: tuple[str, ...] = ()  # The id of the finding, for each repair that was asked for.
    commission: Commission | None = None  # The run is to write `paper`, which is empty until then.

    @cached_property
    def chart(self) -> PaperMap:
        """Until a model has mapped the paper, the markup does."""
        return PaperMap(self.paper, self.parts or divided(self.paper, statements_of(self.paper)))

    @property
    def labelled(self) -> list[Part]:
        """The one claim that `label` names, if any."""
        return self.chart.called(self.label)[:1] if self.label else []

    @property
    def from_excerpts(self) -> bool:
        """Whether its text is only put together from the excerpts that its auditors were shown."""
        return any(part.support for part in self.parts)

    def amended(self, **changes: object) -> "PaperParams":
        """Unlike `model_copy`, it keeps nothing that was cached."""
        return PaperParams(**{name: getattr(self, name) for name in PaperParams.model_fields} | changes)

    @property
    def repair_lanes(self) -> list[tuple[str, str]]:
        """Each repair's finding and lane."""
        return [(finding, f"repair-{number}") for number, finding in enumerate(self.repairs, 1)]


def is_paper(spec: RunSpec) -> bool:
    return "paper" in spec.params
