"""Turns a paper into a run that is ready to be stored."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean

from models.errors import UserError
from models.store.stored_run import StoredRun
from producer.inputs.documents import read_document
from producer.inputs.origins import Origins
from producer.inputs.paper.excerpts import Excerpt, Excerpts
from producer.inputs.paper.results import AUDITED, PaperResult
from producer.inputs.paper.structure import ParsedPaper
from producer.inputs.paper.warnings import warnings
from producer.kinds.audit.paper.earlier import Seen, TakeOver, seen_in, take_over
from producer.kinds.audit.paper.layout import WHOLE_TEXT, LayoutEntry, PaperLayout
from producer.kinds.audit.paper.plan import showing_plan
from producer.kinds.audit.referees import Engaged
from producer.kinds.contract import Draft, Estimate
from producer.kinds.roles.estimate import estimate
from producer.text.terminal import one_line
from worker.kinds.audit.paper import TASKS, PaperParams, Task
from worker.kinds.audit.standings import ResultNode

# An auditor who knows a short result to be true is otherwise apt to repair its proof in passing.
REFEREEING = (
    "Each step follows for the reason that the text gives. An invalid reason is a serious gap, even where "
    "the step is true and you can see a valid one. Only a misprint is minor."
)


@dataclass
class _Parts:
    """A paper, taken apart."""

    paper: ParsedPaper
    seats: int
    nodes: list[ResultNode] = field(default_factory=list)
    entries: dict[str, LayoutEntry] = field(default_factory=dict)
    tasks: list[Task] = field(default_factory=list)
    share: float | None = None
    _places: dict[Seen, int] = field(default_factory=dict)

    def _task(self, label: str, excerpt: Excerpt) -> int:
        task = Task(label=one_line(label), brief=excerpt.brief, proof=excerpt.proof, seats=self.seats)
        if (place := self._places.setdefault(seen_in(task), len(self.tasks))) == len(self.tasks):
            self.tasks.append(task)
        return place

    def add(self, result: PaperResult, excerpt: Excerpt | None) -> None:
        uses, place = tuple(each.label for each in result.uses), self.paper.place(result)
        task = self._task(result.label, excerpt) if excerpt else None
        self.nodes.append(ResultNode(label=result.label, uses=uses, support=result.support, task=task))
        self.entries[result.label] = LayoutEntry(
            name=result.name,
            statement=result.block.span.of(self.paper.source.text),
            place=place,
            origins=excerpt.origins if excerpt else Origins(file=place.file, lines=()),
        )

    def add_whole(self, excerpt: Excerpt) -> None:
        source = self.paper.source
        place = source.place(source.body.trimmed(source.text))
        self.nodes.append(ResultNode(label=WHOLE_TEXT, task=self._task(WHOLE_TEXT, excerpt)))
        self.entries[WHOLE_TEXT] = LayoutEntry(
            name="Whole text", statement="", place=place, origins=excerpt.origins
        )


def _take_apart(paper: ParsedPaper, label: str | None, seats: int) -> tuple[_Parts, list[str]]:
    """The paper's parts, and the warnings about its structure."""
    parts, excerpts, name = _Parts(paper, seats), Excerpts(paper), paper.source.document.name
    if label is None and not any(each.proofs for each in paper.results):
        parts.add_whole(excerpts.whole())
        notice = f"{name} marks no {'proofs' if paper.results else 'results'}, so it is audited as one text."
        return parts, [notice, *warnings(paper, [], whole=True)]
    results = paper.claims(label)
    for result in results:
        parts.add(result, excerpts.of(result) if result.support in AUDITED else None)
    parts.share = None if label else paper.share_read(results)
    if not parts.tasks:
        raise UserError(f"{name} has no proof of {label}. `producer submit` with --label searches for one.")
    return parts, list(warnings(paper, results, whole=label is None))


def _estimate(referees: Engaged, taken: TakeOver) -> Estimate:
    owed = (task for place, task in enumerate(taken.tasks) if place not in taken.settled)
    sizes = [referees.prompt_bytes(*seen_in(task), f"The proof of {task.label}") for task in owed]
    cast, calls = referees.params.cast, referees.calls(len(sizes))
    usual, largest = (
        estimate(cast, referees.models, calls, int(size(sizes or [0])), lanes=len(sizes))
        for size in (mean, max)
    )
    return replace(usual, reservations=largest.reservations, notes=(*usual.notes, *referees.library.notes))


def draft_paper(referees: Engaged, path: Path, label: str | None, earlier: StoredRun | None) -> Draft:
    document = read_document(path, "paper", packages=True)
    parts, noticed = _take_apart(ParsedPaper(document), label, referees.params.final_auditors)
    own = {"checklist": (*referees.params.checklist, REFEREEING), "results": tuple(parts.nodes)}
    spec = referees.spec(PaperParams(**dict(referees.params) | own))
    taken = take_over(earlier, spec, parts.tasks) if earlier else TakeOver(parts.tasks)
    layout = PaperLayout(
        file=document.origins.file,
        entries={
            node.label: parts.entries[node.label].model_copy(update={"reused": node.task in taken.settled})
            for node in parts.nodes
        },
        warnings=(*document.warnings, *referees.warnings, *noticed, *taken.warnings),
        share=parts.share,
        earlier=earlier.id if earlier else None,
    )
    title = path.name or path.resolve().name
    drafted = Draft(
        f"{label} of {title}" if label else title,
        spec,
        _estimate(referees, taken),
        items={TASKS: [task.stored() for task in taken.tasks]} | referees.library.items,
        material=layout.stored(),
        warnings=layout.warnings,
        simulated=bool(earlier and earlier.simulated),
    )
    return showing_plan(drafted, layout, parts.nodes, taken.tasks, label and parts.paper.find(label).label)
