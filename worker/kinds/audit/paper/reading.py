"""What a paper's readers see: all of it or, of a book, their chapter and any passage that they ask for."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from models.frozen import Json
from models.pictures import Picture
from worker.kinds.audit.paper.commission import MATCH, Commission
from worker.kinds.audit.paper.parts import PaperMap, Part, PartKind
from worker.kinds.audit.paper.text import Paper, numbers
from worker.proof.markdown import paragraphs
from worker.proof.outline.records import Lines, Offered
from worker.proof.replies.lists import keys_in, line_spans
from worker.proof.roles.asker import Asker, Opening
from worker.proof.roles.prompting import Passage

MAX_REQUESTS = 4  # In one turn.
MAX_PASSAGE = 12_000  # Bytes for each, if the window has room for twelve times as much.
MAX_FOUND, AROUND = 5, 4  # The places that a search shows, and the lines on each side of one.
OPENING_WORDS = 70  # Characters by which a list shows a statement that has no label.

_NOTES = {Offered.QUOTED: "quoted", Offered.CONJECTURED: "conjectured", Offered.DEFINITION: "a definition"}


def chapters_of(paper: Paper, window: int) -> list[Lines]:
    """The stretches that are shown at once: the whole text if it fits the window."""
    if paper.size(whole := (1, len(paper.lines))) + len(paper.works) <= window:
        return [whole]
    found: list[Lines] = []
    for piece in (
        each for section in paper.divisions for each in paper.pieces(section.lines, window * 3 // 4)
    ):
        if found and paper.size(joined := (found[-1][0], piece[1])) < window // 10:
            found[-1] = joined
        else:
            found.append(piece)
    return found


class Reader:
    """Puts a paper before those who read it."""

    def __init__(
        self,
        chart: PaperMap,
        window: int,
        pictures: Sequence[Picture | None] = (),
        commission: Commission | None = None,
    ) -> None:
        self._commission = commission
        self.chart, self._paper, self._window, self._pictures = chart, chart.paper, window, pictures
        self.chapters = chapters_of(chart.paper, window)
        self.is_book = self.chapters != [(1, len(chart.paper.lines))]
        self._shown: dict[Lines, Json] = {}
        self._listed: dict[Lines, list[Part]] = {}

    def anew(self, chart: PaperMap) -> "Reader":
        """The reader of a changed text, which the pictures no longer show."""
        return Reader(chart, self._window)

    def chapter_at(self, line: int) -> Lines:
        return self.chapters[max(0, bisect_right(self.chapters, line, key=lambda span: span[0]) - 1)]

    def chapter_of(self, part: Part) -> Lines:
        return self.chapter_at(max(part.text, key=self._paper.size)[0])

    def shown(self, chapter: Lines) -> Json:
        """The values of the prompt's first part, which all who read this chapter share."""
        if chapter not in self._shown:
            paper = self._paper
            text = "\n".join(paper.lines[chapter[0] - 1 : chapter[1]])
            macros = "\n".join(paper.macros_for(text)) if self.is_book else ""
            self._shown[chapter] = {
                "text": paragraphs(macros, text, "" if self.is_book else paper.works),
                "title": paper.outline.title,
                "works": paper.works,
                "caveat": paper.caveat,
                "contents": self._contents if self.is_book else "",
                "is_book": self.is_book,
                "lines": chapter,
            }
        return self._shown[chapter]

    @cached_property
    def _contents(self) -> str:
        sections = (each for each in self._paper.outline.sections if each.level == 0)
        return "\n".join(f"{each.name}: lines {each.lines[0]}-{each.lines[1]}" for each in sections)

    def listed(self, chapter: Lines) -> list[Part]:
        """The statements that a chapter holds, proves or refers to."""
        if chapter not in self._listed:
            first, last = chapter
            inside = [
                part
                for part in self.chart.statements
                if any(first <= span[0] <= last for span in (*part.statement, *part.proofs))
            ]
            keys = self.chart.cited([chapter]) | {
                key for part in inside for key in (part.key, *(part.uses or ()))
            }
            self._listed[chapter] = [part for part in self.chart.statements if part.key in keys]
        return self._listed[chapter]

    def entry(self, part: Part) -> str:
        """A line by which a reader can find the part in the paper."""
        words = " ".join(self._paper.lines[part.start - 1 : part.start + 2])[: 2 * OPENING_WORDS].split()
        sign = part.label if part.marked and part.name not in part.label else " ".join(words)[:OPENING_WORDS]
        return f"{part.key}: {part.name} [{sign}]" + (
            f", {note}" if (note := _NOTES.get(part.offered)) else ""
        )

    def pictures_of(self, part: Part) -> tuple[Picture, ...]:
        pages = sorted(set(map(self._paper.page_of, numbers(part.text)))) if self._pictures else ()
        return tuple(filter(None, (self._pictures[page - 1] for page in pages)))

    def at(self, asker: Asker, line: int) -> Asker:
        """The asker for a task that concerns no one part."""
        return replace(asker, opening=Opening(self.shown(self.chapter_at(line))))

    def of(self, asker: Asker, part: Part, **values: object) -> Asker:
        """The asker for the tasks on one part. `values` are for the prompt that describes it."""
        chapter = self.chapter_of(part)

        def described() -> Json:
            listed = () if part.kind is PartKind.OVERVIEW else self.listed(chapter)
            own: Json = {"listing": "\n".join(map(self.entry, listed)), "pictures": self.pictures_of(part)}
            own["commission"] = self._commission if part.key == MATCH else None
            return {"part": part, "cleared": ()} | own | values

        statement = self._paper.excerpt(part.statement) or "All that the text asserts is true."
        opening = Opening(self.shown(chapter), described, self.passages if self.is_book else None)
        return replace(asker, problem=statement, opening=opening, pictures=self.pictures_of(part))

    def _asked_for(self, request: str) -> Iterator[Lines]:
        paper, last = self._paper, len(self._paper.lines)
        if (keys := keys_in(request)) and (part := self.chart.parts.get(keys[0])):
            yield from (*part.statement, *part.proofs)
        elif re.fullmatch(r"(?i)(?:lines? )?\d[\d\s–-]*", request):
            yield from line_spans(request, last)
        else:
            wanted = request.casefold()
            named = (
                each
                for each in self.chart.statements
                if wanted in (each.label.casefold(), each.name.casefold())
            )
            yield from (span for each in named for span in each.statement)
            found = (at for at, line in enumerate(paper.lines, 1) if wanted in line.casefold())
            yield from ((max(1, at - AROUND), min(last, at + AROUND)) for at in islice(found, MAX_FOUND))

    def passages(self, section: str) -> list[Passage]:
        """What the requests in a reply's section find: a key, a range of lines, a label or some words."""
        requests = filter(None, (line.strip(" \t`*-\"'") for line in section.splitlines()))
        found = []
        for request in islice(requests, MAX_REQUESTS):
            room = min(MAX_PASSAGE, self._window // 12)
            for span in self._asked_for(request):
                if room > 0:
                    first, last = span = next(self._paper.pieces(span, room))
                    stated = ", ".join(sorted(self.chart.stated_at(numbers([span]))))
                    label = f"LINES {first}-{last}" + (f", WHICH STATE {stated}" if stated else "")
                    found.append(Passage(label, self._paper.excerpt([span])[:room]))
                    room -= self._paper.size(span)
        return found
