"""The documents of `--reference`: those that go into prompts whole, and a library of the others."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from models.plural import counted
from producer.inputs.documents import read_document
from producer.inputs.folders import documents_in, unread_in
from worker.documents.documents import Document, Format
from worker.proof.posed import NOT_ESTABLISHED
from worker.proof.replies.sections import quote
from worker.tools.library.passages import Shelf, shelve

MAX_WHOLE_BYTES = 300_000  # However large the context. They are paid for in call after call.
MAX_PAPERS = 1_000
MAX_BYTES = 50_000_000  # Of text, in all.
MAX_TITLE = 120

_TITLE = re.compile(
    r"\\title\s*(?:\[[^][]*\])?\s*\{((?:[^{}]|\{[^{}]*\}){1,500})\}"
    r"|\A\s*#{1,2} +(?!(?i:lemma|theorem|proposition)\b)(.+)"
)


def title_of(text: str) -> str:
    found = _TITLE.search(text)
    return " ".join((found[1] or found[2]).replace("\\\\", " ").split())[:MAX_TITLE] if found else ""


@dataclass(frozen=True)
class Reference:
    name: str
    document: Document
    named: bool  # The user named it, and not only its folder.

    @cached_property
    def whole(self) -> str:
        return quote(self.name, self.document.framed(self.document.text))

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.document.text.encode(errors="replace")).hexdigest()[:12]

    @cached_property
    def items(self) -> list[Json]:
        document = self.document
        text = document.framed(document.text).removeprefix(document.caveat)
        return shelve(self.key, self.name, title_of(document.text), document.caveat, text)


@dataclass(frozen=True)
class Arranged:
    """References as a run takes them."""

    text: str = ""  # Those that go in whole.
    shelves: tuple[Shelf, ...] = ()
    items: dict[str, list[Json]] = field(default_factory=dict)  # What the shelves hold, by source.

    def with_shelf(self, items: list[Json]) -> "Arranged":
        content = hashlib.sha256()
        for item in items:
            content.update(ascii(item).encode())
        papers = tuple(dict.fromkeys(item["paper"] for item in items))
        shelf = Shelf(source=f"library-{content.hexdigest()[:24]}", papers=papers)
        return Arranged(self.text, (*self.shelves, shelf), self.items | {shelf.source: items})

    def with_book(self, book: Document | None) -> "Arranged":
        """The same, and the book that the problem comes from. It can be read, and vouches for nothing."""
        if book is None:
            return self
        first, *rest = Reference(Path(book.name).name, book, named=True).items
        return self.with_shelf([first | {"caveat": f"[{NOT_ESTABLISHED}]", "vouches": False}, *rest])

    @property
    def tools(self) -> tuple[str, ...]:
        return ("library",) if self.shelves else ()

    @property
    def notes(self) -> list[str]:
        return [
            f"A library of {counted(len(shelf.papers), 'reference')}, in "
            f"{counted(len(self.items[shelf.source]), 'passage')}, is indexed for the models to look up."
            for shelf in self.shelves
        ]


@dataclass(frozen=True)
class References:
    papers: Sequence[Reference] = ()
    warnings: tuple[str, ...] = ()

    def arranged(self, room: int, *, whole: str = "", shelved: Collection[str] = ()) -> Arranged:
        """Splits them into text and shelves. If not all fit in `room` bytes, the shortest named go in whole.

        Those that a run has already, in `whole` or by their keys in `shelved`, are left out.
        """
        unshelved = (each for each in self.papers if each.key not in shelved)
        new = [each for each in unshelved if not (whole and each.whole in whole)]
        sizes = {each.key: len(each.whole.encode()) + 2 for each in new}
        room = min(room, MAX_WHOLE_BYTES) - len(whole.encode())
        kept = set(sizes)
        if sum(sizes.values()) > room:
            kept.clear()
            for key in sorted((each.key for each in new if each.named), key=sizes.__getitem__):
                if (room := room - sizes[key]) >= 0:
                    kept.add(key)
        text = "\n\n".join(each.whole for each in new if each.key in kept)
        if not (rest := [each for each in new if each.key not in kept]):
            return Arranged(text)
        return Arranged(text).with_shelf([item for each in rest for item in each.items])


def _found(paths: Sequence[Path]) -> Iterator[tuple[Path, str, bool]]:
    """Each document with its name, and whether the user named it."""
    for path in paths:
        documents = documents_in(path, "reference", every=True)
        for each in documents:
            name = path.name if each == path else each.relative_to(path).as_posix()
            yield each, name, len(documents) == 1


def _warnings(papers: Collection[Reference]) -> Iterator[str]:
    """The warnings about these references. One line stands for the first warning of all the PDFs."""
    pdfs = sum(each.document.format is Format.PDF for each in papers)
    if pdfs > 1:
        yield f"{pdfs:,} references are PDFs, so their formulas are unreliable. The models are told so."
    for each in papers:
        yield from each.document.warnings[pdfs > 1 and each.document.format is Format.PDF :]


def read_references(paths: Sequence[Path], judged: Path | None = None) -> References:
    """Reads the references. One that cannot be read is an error if it was named, and else a warning.

    The `judged` document is not taken from a folder, since it would vouch for itself.
    """
    found = [
        (path, name, named)
        for path, name, named in _found(paths)
        if path in paths or not (judged and path.resolve().is_relative_to(judged.resolve()))
    ]
    if len(found) > MAX_PAPERS:
        raise UserError(f"These are {len(found):,} references, over the limit of {MAX_PAPERS:,}. Give fewer.")
    papers: dict[str, Reference] = {}
    unread = (file for path in paths for file in unread_in(path))
    faults = [f"{file} is left out. Give it as a PDF, or as text." for file in unread]
    size = 0
    for path, name, named in found:
        try:
            paper = Reference(name, read_document(path, "reference"), named)
        except UserError as error:
            if named:
                raise
            faults.append(f"{name} is left out of the references. {error}")
            continue
        if paper.key not in papers or named:
            size += len(paper.document.text.encode(errors="replace")) * (paper.key not in papers)
            papers[paper.key] = paper
        if size > MAX_BYTES:
            raise UserError(f"The references are over the limit of {MAX_BYTES:,} bytes of text. Give fewer.")
    if found and not papers:
        raise UserError(f"No reference could be read. {faults[-1]}")
    return References(tuple(papers.values()), (*faults, *_warnings(papers.values())))
