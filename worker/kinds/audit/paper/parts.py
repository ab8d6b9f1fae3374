"""The map of a paper: its statements, and parts to audit that between them hold every line of its body."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property

from models.frozen import Frozen
from models.naming import distinct
from worker.kinds.audit.paper.text import Paper, numbers, spans_of
from worker.proof.outline.records import Lines, Offered

OVERVIEW = "@p0"  # The key of the one such part.
UNNAMED = "Claim"
MAX_REST = 12_000  # Bytes of running text in one part: about four pages.
LITTLE = 300  # Bytes. Sections with no more running text than this, such as a heading, share one part.


class PartKind(StrEnum):
    STATEMENT = "statement"
    REST = "rest"  # Running text.
    OVERVIEW = "overview"  # The abstract and introduction, read once more for what they claim.


class Support(StrEnum):
    """What a paper offers for a statement."""

    PROVED = "proved"
    IMMEDIATE = "immediate"  # It has no proof of its own, and its auditors found that it needs none.
    ENCLOSED = "enclosed"  # It has none, and stands inside another's.
    CITED = "cited"
    CONJECTURE = "conjecture"
    UNPROVED = "unproved"


class Part(Frozen):
    """A statement with its proof, or running text. A definition is audited with the text around it."""

    key: str = ""  # By which models name it. A statement keeps it through edits.
    kind: PartKind = PartKind.STATEMENT
    label: str = ""  # By which users name it: its own label, or else its name.
    name: str
    marked: bool = False  # The markup sets it apart, so `name` is as the paper prints it.
    offered: Offered = Offered.OWN
    statement: tuple[Lines, ...] = ()
    proofs: tuple[Lines, ...] = ()
    uses: tuple[str, ...] | None = None  # Keys. None if no model has said.
    text: tuple[Lines, ...] = ()  # What its auditors judge.
    support: Support | None = None  # Only where an audit was made from excerpts, whose rules fixed it.

    @property
    def is_claim(self) -> bool:
        return self.kind is PartKind.STATEMENT and self.offered is not Offered.DEFINITION

    @property
    def title(self) -> str:
        """Such as "Lemma 2.1 (lem:gap)"."""
        return (
            self.label if self.label.lower().startswith(self.name.lower()) else f"{self.name} ({self.label})"
        )

    @property
    def start(self) -> int:
        return (self.statement or self.text)[0][0]


class PaperMap:
    """A paper with its parts, and what its markup says of them."""

    def __init__(self, paper: Paper, parts: Sequence[Part]) -> None:
        self.paper, self.parts = paper, {part.key: part for part in parts}
        self.statements = [part for part in parts if part.kind is PartKind.STATEMENT]

    @cached_property
    def _stated(self) -> dict[int, list[str]]:
        return _by_line((part.key, part.statement) for part in self.statements)

    @cached_property
    def _proved(self) -> dict[int, list[str]]:
        return _by_line((part.key, part.proofs) for part in self.statements)

    def called(self, name: str) -> list[Part]:
        """The claims that have this label or else this name, such as "Lemma 2.1"."""
        wanted, claims = " ".join(name.split()), [part for part in self.statements if part.is_claim]
        marked = (each.statement for each in self.paper.outline.statements if each.label == wanted)
        keys = self.stated_at(spans[0][0] for spans in marked)
        return (
            [part for part in claims if part.label == wanted]
            or [part for part in claims if part.key in keys]
            or [part for part in claims if wanted.casefold() in (part.label.casefold(), part.name.casefold())]
        )

    def stated_at(self, lines: Iterable[int]) -> set[str]:
        return {key for line in lines for key in self._stated.get(line, ())}

    def enclosing(self, part: Part) -> set[str]:
        """The claims in whose proofs it is stated."""
        keys = set(self._proved.get(part.start, ())) - {part.key} if part.statement else set()
        return {key for key in keys if self.parts[key].start < part.start}

    @cached_property
    def enclosed(self) -> dict[str, list[str]]:
        """By key, the statements in each one's proof."""
        found = defaultdict(list)
        for part in self.statements:
            for key in self.enclosing(part):
                found[key].append(part.key)
        return dict(found)

    def cited(self, spans: Iterable[Lines]) -> set[str]:
        """The statements that the markup of these lines refers to."""
        return self.stated_at(self.paper.targets(spans))

    def cited_proofs(self, spans: Iterable[Lines]) -> set[str]:
        """The claims into whose proofs it refers, as to an equation."""
        lines = (line for line in self.paper.targets(spans) if line not in self._stated)
        return {key for line in lines for key in self._proved.get(line, ())}

    @cached_property
    def outside_proofs(self) -> str:
        """All of the paper that lies in no proof, or in a statement."""
        kept = (
            at for at in range(1, len(self.paper.lines) + 1) if at in self._stated or at not in self._proved
        )
        return "\n".join(self.paper.lines[at - 1] for at in kept) + self.paper.works


def _by_line(owned: Iterable[tuple[str, Iterable[Lines]]]) -> dict[int, list[str]]:
    found = defaultdict(list)
    for key, spans in owned:
        for line in numbers(spans):
            found[line].append(key)
    return dict(found)


def _with_text(chart: PaperMap, part: Part) -> Part:
    """A claim with its lines: statement and proof, without the inside of any proof that it encloses."""
    if not part.is_claim:
        return part.model_copy(update={"text": ()})
    inner = (chart.parts[key] for key in chart.enclosed.get(part.key, ()))
    holes = numbers(
        (first + 1, last - 1) for each in inner for first, last in set(each.proofs) - {*part.proofs}
    )
    return part.model_copy(
        update={"text": spans_of((numbers(part.proofs) - holes) | numbers(part.statement))}
    )


def _packed(paper: Paper, lines: Iterable[int]) -> Iterator[list[Lines]]:
    """The lines in groups that one auditor can read."""
    group: list[Lines] = []
    size = 0
    for piece in (piece for span in spans_of(lines) for piece in paper.pieces(span, MAX_REST)):
        if not paper.written(numbers([piece])):
            continue
        if group and size + paper.size(piece) > MAX_REST:
            yield group
            group, size = [], 0
        group.append(piece)
        size += paper.size(piece)
    if group:
        yield group


def _rests(paper: Paper, taken: set[int]) -> Iterator[tuple[str, list[Lines]]]:
    """The running text by sections, each with its name."""
    scraps: set[int] = set()
    for section in paper.divisions:
        left = numbers([section.lines]) - taken
        if section.name and paper.size(*spans_of(left)) > LITTLE:
            yield from ((f"The rest of {section.name}", group) for group in _packed(paper, left))
        else:
            scraps |= left
    name = "The rest of the paper" if taken or len(paper.divisions) > 1 else "whole text"
    yield from ((name, group) for group in _packed(paper, scraps))


def divided(paper: Paper, statements: Sequence[Part]) -> tuple[Part, ...]:
    """All parts in reading order, given the statements with their keys."""
    chart = PaperMap(paper, statements)
    parts = [_with_text(chart, part) for part in statements]
    taken = numbers(span for part in parts for span in part.text)
    parts += (
        Part(key=f"@p{number}", kind=PartKind.REST, name=name, text=tuple(spans))
        for number, (name, spans) in enumerate(_rests(paper, taken), 1)
    )
    parts.sort(key=lambda part: part.start)
    if front := paper.outline.front:
        parts.append(
            Part(key=OVERVIEW, kind=PartKind.OVERVIEW, name="The abstract and introduction", text=front)
        )
    labels = distinct(part.label or part.name for part in parts)
    return tuple(part.model_copy(update={"label": label}) for part, label in zip(parts, labels, strict=True))
