"""What a dry run shows of a paper: the markup's map, and the calls that are sure to be made."""

from dataclasses import replace

from models.errors import UserError
from models.frozen import Json
from models.pictures import Picture, max_tokens, usual_tokens
from models.plural import counted
from models.spec import RunSpec
from producer.context import Context
from producer.kinds.audit.paper.cost import Work, paper_estimate
from producer.kinds.audit.paper.layout import PaperLayout
from producer.kinds.audit.paper.verdicts import SUPPORTS, ResultVerdict, Verdicts
from producer.kinds.contract import Estimate
from producer.kinds.roles.estimate import INSTRUCTION_BYTES
from producer.kinds.roles.preview import abridged
from producer.text.terminal import one_line
from worker.kinds.audit.paper.earlier import Earlier
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.parts import MAX_REST, Part, PartKind
from worker.kinds.audit.paper.planner import mapped
from worker.kinds.audit.paper.preparing import Wanted, with_transcript
from worker.kinds.audit.paper.reading import Reader
from worker.kinds.audit.paper.scripts import Brief, EditBrief, MapBrief, PageBrief, Scripts
from worker.kinds.audit.paper.state import PaperState
from worker.kinds.audit.paper.transcribing import extracted_pages
from worker.proof.outline.records import Lines
from worker.proof.roles.cast import Role

PAGE_BYTES = 3_000  # What a page with no text of its own is taken to hold.
BY_MARKUP = (
    "This is the markup's map. In the audit a model makes the map, and may find more claims in the prose."
)
AT_LEAST = "A model reads the changes outside proofs, and may add to the parts that are bought again."


class _Rehearsal:
    """Goes through the preparations without a call. Models find nothing, unless their reply is stored."""

    def __init__(self, spec: RunSpec, params: PaperParams, earlier: Earlier) -> None:
        self._spec, self._earlier, self.params = spec, earlier, params
        self.owed: list[Brief] = []
        if params.pictures:
            transcript = with_transcript(params, self._results)
            self.params = params if self.owed else transcript
        self.params = mapped(spec, self.params, earlier, self._results)

    def _results(self, wanted: Wanted) -> dict[str, Json]:
        scripts, found = Scripts(self._spec, self.params), {}
        for key, brief in wanted.items():
            result = scripts.result_of(scripts.taken_over(key, brief, self._earlier.lanes.get(key, {})))
            self.owed += [brief] if result is None else []
            found[key] = result or ({"affected": []} if isinstance(brief, EditBrief) else {})
        return found


def _pictured(*pictures: Picture | None) -> dict[str, int]:
    shown = list(filter(None, pictures))
    return {
        "picture_tokens": sum(map(usual_tokens, shown)),
        "max_picture_tokens": sum(map(max_tokens, shown)),
    }


class _Workload:
    def __init__(self, params: PaperParams) -> None:
        self._params, self._paper = params, params.paper
        self._reader = Reader(params.chart, params.window, params.pictures)
        pages = extracted_pages(params.paper) if params.pictures and not params.transcribed else ()
        # The pages of a scan, whose text is not known yet.
        self._scanned = [
            each for each, page in zip(params.pictures, pages, strict=False) if each and not page.strip()
        ]
        self.work: list[Work] = []

    def _add(self, role: Role, chapter: Lines, own: int, seat: int = 0, **pictures: int) -> None:
        shared = min(self._params.window, self._paper.size(chapter) + PAGE_BYTES * len(self._scanned))
        self.work.append(Work(role, seat, shared + len(self._params.references), own, chapter[0], **pictures))

    def prepare(self, brief: Brief) -> None:
        match brief:
            case PageBrief(page=page):
                self.work.append(
                    Work(Role.TRANSCRIBER, 0, 0, 0, **_pictured(self._params.pictures[page - 1]))
                )
            case MapBrief(lines=lines):
                self._add(Role.MAPPER, self._reader.chapter_at(lines[0][0]), self._paper.size(*lines))
            case EditBrief():
                self._add(Role.MAPPER, self._reader.chapter_at(brief.line), len(brief.difference))

    def _judge(self, chapter: Lines, size: int, seats: int, *, hunter: bool, **pictures: int) -> None:
        for role, seat in [(Role.HUNTER, 0)] * hunter + [(Role.FINAL_AUDITOR, seat) for seat in range(seats)]:
            self._add(role, chapter, size, seat, **pictures)

    def audit(self, part: Part) -> None:
        chapter, size = self._reader.chapter_of(part), self._paper.size(*part.text)
        seats, pictures = self._params.assignments[part.key].seats, _pictured(*self._reader.pictures_of(part))
        self._judge(chapter, size, seats, hunter=part.kind is not PartKind.OVERVIEW, **pictures)
        last = self.work[-1]
        least = min(self._params.cast.parts[last.role], key=lambda each: each.room)
        if last.shared + size + INSTRUCTION_BYTES > least.room:
            raise UserError(
                f"{part.name} and the text around it do not fit {least.model} ({least.context:,} tokens). "
                "Split its proof, lower --max-tokens, or choose a model with a longer context."
            )

    def finish(self) -> None:
        """Adds a part for each page of a scan, and the report."""
        chapter = self._reader.chapters[0]
        for picture in self._scanned:
            self._judge(chapter, PAGE_BYTES, self._params.final_auditors, hunter=True, **_pictured(picture))
        if self.work:
            self._add(Role.REPORTER, chapter, MAX_REST)


def _lines(verdict: ResultVerdict) -> list[str]:
    notes = [SUPPORTS.get(verdict.support), "verdict reused" if verdict.reused else None]
    more = 0 if verdict.part.statement else len(verdict.part.text) - 1
    notes.append(f"and {counted(more, 'further passage')}" if more else None)
    notes.append(f"uses {', '.join(verdict.uses)}" if verdict.uses else None)
    return [f"  {one_line(verdict.title)}, {verdict.place}", *(f"      {each}" for each in notes if each)]


def planned(
    context: Context, spec: RunSpec, params: PaperParams, earlier: Earlier, layout: PaperLayout
) -> tuple[Estimate, str]:
    """The run's estimate, and its map as a dry run prints it."""
    rehearsal = _Rehearsal(spec, params, earlier)
    params, load = rehearsal.params, _Workload(rehearsal.params)
    verdicts = Verdicts(PaperState(params, {}), layout)
    owed = [each.part for each in verdicts.parts if not each.reused]
    if commission := params.commission:
        size = len((commission.problem + commission.accepted.text + params.references).encode())
        load.work.append(Work(Role.WRITER, 0, 0, size))
    for brief in rehearsal.owed:
        load.prepare(brief)
    for part in owed:
        load.audit(part)
    load.finish()

    def described(each: ResultVerdict) -> Json:
        return each.described() | {"problem": each.statement, "proof": each.text}

    results, passages = (list(map(described, each)) for each in (verdicts.results, verdicts.passages))
    extra = {"results": results, "passages": passages, "warnings": list(layout.warnings)}
    shown = [f"{counted(len(results), 'result')}, with {counted(len(owed), 'part')} to audit:"]
    shown += "\n".join(line for each in verdicts.parts for line in _lines(each)), BY_MARKUP
    shown += [AT_LEAST] if any(isinstance(each, EditBrief) for each in rehearsal.owed) else []
    for part in params.labelled:
        shown += (
            f"Beside the whole paper, the auditors of {part.label} get:",
            abridged(params.paper.excerpt(part.text)),
        )
    estimate = paper_estimate(context, params.cast, spec.models, load.work)
    return replace(estimate, extra=extra), "\n\n".join(shown)
