"""What comes before any part is audited: the transcript, the map, and the choice of what is bought again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from models.frozen import Json
from worker.kinds.audit.paper.earlier import Earlier, assigned, reusable
from worker.kinds.audit.paper.edits import Edit
from worker.kinds.audit.paper.examining import Assignment, lane_of
from worker.kinds.audit.paper.mapping import Mapped, batches, statements_of
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.parts import OVERVIEW, PaperMap, Part, divided
from worker.kinds.audit.paper.reading import Reader
from worker.kinds.audit.paper.scripts import Brief, EditBrief, MapBrief, PageBrief, PartBrief
from worker.kinds.audit.paper.text import numbers
from worker.kinds.audit.paper.transcribing import Transcript, transcribed
from worker.proof.outline.records import Lines
from worker.proof.replies.sections import fingerprint

MAX_TO_MAP = 60_000  # Bytes for one mapper, who has to account for every line.

Wanted = dict[str, Brief]  # Lanes, by key.
Results = Callable[[Wanted], dict[str, Json]]  # Their results. It may raise, to have them opened first.


def with_transcript(params: PaperParams, results: Results) -> PaperParams:
    """The run with its pages as a model has read them."""
    keys = [picture and f"page-{picture.id}" for picture in params.pictures]
    done = results({key: PageBrief(page=page) for page, key in enumerate(keys, 1) if key})
    paper = transcribed(params.paper, [Transcript.model_validate(done[key] if key else {}) for key in keys])
    return params.amended(paper=paper, transcribed=True)


@dataclass(frozen=True)
class Mapper:
    """Maps a paper. Unchanged text keeps the map that `earlier` has."""

    params: PaperParams
    earlier: Earlier

    @cached_property
    def _edit(self) -> Edit:
        return Edit(self.earlier.lines, self.params.paper)

    @cached_property
    def _kept(self) -> list[Part]:
        return self._edit.statements(self.earlier.parts)

    def _chart(self, mapped: Sequence[tuple[Sequence[Lines], Mapped]] = ()) -> PaperMap:
        paper = self.params.paper
        return PaperMap(
            paper, divided(paper, statements_of(paper, mapped, self._kept, self.earlier.last_key))
        )

    def _mappers(self) -> Iterator[tuple[str, MapBrief]]:
        paper, window = self.params.paper, self.params.window
        lines = self._edit.to_map(self._kept) if self.earlier.parts else numbers([paper.outline.body])
        reader, version = Reader(self._chart(), window), fingerprint(paper.text)
        for batch in batches(paper, lines, reader.chapters, min(MAX_TO_MAP, window // 4)):
            name = fingerprint(f"{version}{len(paper.lines)}" + "".join(f"{a}-{b}," for a, b in batch))
            yield (
                f"map-{name}",
                MapBrief(lines=batch, known=tuple(reader.listed(reader.chapter_at(batch[0][0])))),
            )

    def _first_reader(self) -> Wanted:
        """The overview needs no map, and is read beside the mapper. DeepSeek caches a prefix only once it
        has seen two prompts part there, so the whole first wave of auditors would otherwise miss."""
        if self.params.takes_over or self.params.label or not self.params.paper.outline.front:
            return {}
        lane = lane_of(OVERVIEW)
        return {lane: PartBrief(key=OVERVIEW, assignment=Assignment(lane=lane, seats=1))}

    def _affected(self, chart: PaperMap, unsure: set[str], results: Results) -> set[str]:
        """Those of the parts that a model finds touched by the changes outside proofs."""
        difference, reader = "\n".join(self._edit.shown()), Reader(chart, self.params.window)
        if not unsure or len(difference.encode()) > self.params.window // 3:
            return unsure
        listing = {key: reader.entry(part) for key, part in chart.parts.items() if key in unsure}
        key = f"edit-{fingerprint(difference + ' '.join(listing.values()))}"
        brief = EditBrief(difference=difference, line=self._edit.first_change, listing=listing)
        return set(results({key: brief})[key]["affected"])

    def mapped(self, results: Results) -> PaperParams:
        """The run with its parts, and how each is to be audited."""
        params, earlier, briefs = self.params, self.earlier, dict(self._mappers())
        done = results({**briefs, **self._first_reader()})
        found = {key: Mapped.model_validate(done[key]) for key in briefs}
        chart = self._chart([(brief.lines, found[key]) for key, brief in briefs.items()])
        reused, unsure = reusable(chart, earlier.audits)
        for key in self._affected(chart, unsure, results) & unsure:
            del reused[key]
        assignments = assigned(chart, params.final_auditors, earlier, self._edit, reused)
        gone = {each.gap.id for each in earlier.raised}  # The findings whose passages have changed.
        gone -= {gap.id for each in assignments.values() for gap in each.inherited}
        gone -= {name for place in reused.values() for name in earlier.audits[place].findings}
        faults = [each.fault for each in found.values() if each.fault]
        stretches = "" if len(faults) == len(found) else " of some lines"
        changes = {
            "parts": tuple(chart.parts.values()),
            "assignments": assignments,
            "notes": tuple(
                f"The markup stands in for a model's map{stretches}: {each}." for each in faults[:1]
            ),
            "last_key": max([earlier.last_key, *(int(part.key[1:]) for part in chart.statements)]),
            "responses": tuple(each for each in earlier.responses if each.finding not in gone),
        }
        return params.amended(**changes)
