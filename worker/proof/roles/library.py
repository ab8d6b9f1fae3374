"""The references that are too long for a prompt, as one lane consults them."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.frozen import Json
from models.jobs import ToolRun
from worker.planning.steps import Steps
from worker.proof.replies.sections import fingerprint
from worker.proof.state.records import OutsideResult, Source
from worker.tools.library.passages import PASSAGE, Found, Paper, Shelf

LOOKUPS = 4  # For each conversation.
MAX_QUERIES = 3  # In one look-up.
MAX_QUERY = 500  # Characters.
MAX_PASSAGES = 6  # That one look-up shows, if the model has room for eight times as much.
LISTED = 20  # The papers that a prompt names.
GUESSED = "The text quotes nothing for this. A search by its words found this, which may not bear on it."
UNAVAILABLE = "The library could not be consulted, so nothing here confirms this result."


def queries_in(section: str, room: int, length: int = MAX_QUERY) -> tuple[list[str], int]:
    """The queries in a reply's section, and how many passages each may bring."""
    lines = (line.strip(" \t`*-")[:length] for line in section.splitlines())
    queries = [*dict.fromkeys(filter(None, lines))][:MAX_QUERIES]
    return queries, max(1, min(MAX_PASSAGES, room // 8 // PASSAGE) // max(1, len(queries)))


@dataclass(frozen=True)
class Catalogue:
    """What a prompt says of the library."""

    papers: int
    nearest: Sequence[Paper]
    queries: int = MAX_QUERIES

    @property
    def listing(self) -> str:
        return "\n".join(f"#{paper.number}.1 {paper.heading}" for paper in self.nearest)


@dataclass(frozen=True)
class Library:
    steps: Steps
    shelves: Sequence[Shelf]
    role: str
    route: str | None
    round: int | None

    def _consult(self, **asked: object) -> Json:
        """The library's answer, empty if its job failed. The question is the key, so none is repeated."""
        arguments = {"sources": [shelf.source for shelf in self.shelves], **asked}

        def job(key: str) -> ToolRun:
            return ToolRun(
                key=key,
                role=self.role,
                route=self.route,
                round=self.round,
                tool="library",
                arguments=arguments,
            )

        return self.steps.need(f"library/{fingerprint(ascii(arguments).replace(' ', '_'))}", job).value

    def catalogue(self, problem: str) -> Catalogue:
        nearest = self._consult(nearest=problem, limit=LISTED).get("nearest", ())
        papers = sum(len(shelf.papers) for shelf in self.shelves)
        return Catalogue(papers, [*map(Paper.model_validate, nearest)])

    def look_up(self, section: str, room: int) -> dict[str, list[Found]] | None:
        """The passages for each query in a reply's section. None if the library failed."""
        queries, limit = queries_in(section, room)
        answers = self._consult(queries=queries, limit=limit).get("queries")
        if answers is None:
            return None
        return {
            query: [*map(Found.model_validate, found)] for query, found in zip(queries, answers, strict=True)
        }

    def places(self, quotations: Sequence[str]) -> dict[str, Found]:
        """Each quotation that stands in a paper word for word, with the text around it."""
        found = self._consult(quotations=list(quotations)).get("quotations", ()) if quotations else ()
        return {words: Found.model_validate(at) for words, at in zip(quotations, found, strict=False) if at}

    def exhibit(self, result: OutsideResult) -> str:
        """The text around its quotation, or for an unverified result the passage that fits it best."""
        if result.quotation:
            place = self.places([result.quotation]).get(result.quotation)
            return place.account if place else UNAVAILABLE
        if result.source is not Source.UNVERIFIED:
            return ""
        answers = self._consult(queries=[f"{result.name} {result.statement}"], limit=1).get("queries", [[]])
        return "".join(f"{GUESSED}\n\n{Found.model_validate(found).account}" for found in answers[0])
