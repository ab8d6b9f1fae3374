"""The outline of Markdown, and of the bare text of a PDF."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence

from models.errors import UserError
from worker.documents.spans import MarkupError, Span
from worker.proof.outline.assembling import Outlined, assembled
from worker.proof.outline.heads import close_heads, opened_by, run_ins
from worker.proof.outline.marks import Block, Kind, Marks, Pointer
from worker.proof.outline.records import Outline
from worker.proof.outline.typed import typed_names

PAGE_EDGE = 2  # Lines at the top of a page, in which its number and its running head may stand.

_CODE = re.compile(r"^[ ]{0,8}(```|~~~)(?![^\n]*```).*?^[ ]{0,8}\1", re.DOTALL | re.MULTILINE)
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")  # As word processors and chat pages leave them.
_HEADING = re.compile(r"^[ ]{0,3}(#{1,6})[ \t]+([^\n]{0,500})", re.MULTILINE)
# A line that ends in a number belongs to the table of contents.
_PDF_HEADING = re.compile(
    r"^(\d{1,2}(?:\.\d{1,2})?)\.? [A-Z][\w ,'’-]{3,70}(?<!\d)$|^References$", re.MULTILINE
)
_SECTION_NUMBER = re.compile(r"(?:(Appendix|Chapter|Section) ([A-Z\d][\d.]*?)|(\d[\d.]*?))[.:]?(?: |$)")
_LABEL = re.compile(r'\{#([^\s{}]+)[^{}]*\}|\\label(?:\[\w*\])?\{([^{}]*)\}|<a (?:id|name)="([^"]*)"')
_LINK = re.compile(r"\]\(#([^\s()]+)\)|\\(?:eq|auto|[cC])?ref\{([^{}]*)\}")
_BARE_LABEL = re.compile(r"(?>(?:[\w:.-]+|\\_)+)")


def _heading(text: str, span: Span, title: Span, level: int) -> Block:
    words = _LABEL.sub("", title.of(text)).strip("#*_ ")
    found = _SECTION_NUMBER.match(words)
    name = f"{found[1] or 'Section'} {found[2] or found[3]}" if found else f"“{words}”"
    return Block(Kind.HEADING, *span, name=name, title=title, level=level)


def _pdf_headings(text: str, edges: Collection[int]) -> Iterator[Block]:
    """The short numbered lines whose numbers go up. One at a page's edge is taken for a running head."""
    last = [0]
    for found in _PDF_HEADING.finditer(text):
        number = [*map(int, found[1].split("."))] if found[1] else last[:1]
        if found.start() not in edges and (not found[1] or (last < number and number[0] <= last[0] + 2)):
            last = number
            yield _heading(text, Span(*found.span()), Span(*found.span()), len(number))


def _apart(blocks: Sequence[Block]) -> Iterator[Block]:
    """All but the run-in heads that belong to a statement with a heading: its name again, or a definition."""
    headed: Block | None = None
    for block in blocks:
        if headed and not block.level:
            again = block.word == headed.word and block.number == headed.number
            if again or block.kind in (Kind.DEFINITION, Kind.REMARK):
                continue
        if block.kind is not Kind.HEADING or (headed and block.level <= headed.level):
            headed = block if block.level and block.kind in (Kind.CLAIM, Kind.QUESTION) else None
        yield block


def _label(text: str, marks: Marks) -> None:
    """Finds the labels, and gives each that stands in a head to its statement or section."""
    marks.labels = [(each.label, each.start) for each in marks.blocks if each.label]
    marks.printed = {each.label: each.name for each in marks.blocks if each.label}
    starts = [each.start for each in marks.blocks]
    for found in _LABEL.finditer(text):
        label, index = found[found.lastindex or 0], bisect_right(starts, found.start())
        marks.labels.append((label, found.start()))
        block = marks.blocks[index - 1] if index else None
        if block and not block.label and found.start() <= block.body + 2 and block.kind is not Kind.PROOF:
            block.label, marks.printed[label] = label, block.name


def _pointers(text: str, marks: Marks) -> Iterator[Pointer]:
    yield from typed_names(text, marks.body)
    for found in _LINK.finditer(text):
        yield from (Pointer(Span(*found.span()), key.strip()) for key in (found[1] or found[2]).split(","))
    # For want of \ref, authors write a label as it is.
    if labels := {label for label, _ in marks.labels if re.search("[:_-]", label)}:
        for found in _BARE_LABEL.finditer(text):
            if (key := found[0].replace("\\_", "_").strip(".:")) in labels:
                yield Pointer(Span(*found.span()), key)


def outlined(source: str, pages: Sequence[int] = ()) -> Outlined:
    """With `pages`, the lines at which its pages start, the text is a PDF's."""
    text = _ODD_SPACE.sub(" ", source)
    marks, edges = Marks(Span(0, len(text))), set[int]()
    if pages:
        starts = [0, *(found.end() for found in re.finditer("\n", text))]
        near = (line for page in pages[1:] for line in range(page - 1, page + PAGE_EDGE))
        edges = {starts[line - 1] for line in near if line <= len(starts)}
        headings = list(_pdf_headings(text, edges))
    else:
        text = _CODE.sub(lambda code: re.sub(r"[^\n]", "_", code[0]), text)
        found = _HEADING.finditer(text)
        headings = [_heading(text, Span(*each.span()), Span(*each.span(2)), len(each[1])) for each in found]
    opened = {each: opened_by(text, each) for each in headings}
    if headings and not pages and not opened[first := headings[0]]:
        uppermost = all(each.level > first.level for each in headings[1:])
        if uppermost and first.name[0] == "“" and not text[: first.start].strip():
            marks.title, marks.front = first.name[1:-1], [Span(first.start, first.body)]
            del opened[first]
    for each in headings:
        marks.anchors[re.sub(r"[^\w -]", "", each.title.of(text).strip().lower()).replace(" ", "-")] = (
            each.start
        )
    breaks = {0, *edges, *(each.body + 1 for each in headings)} if pages else ()
    blocks = [block or heading for heading, block in opened.items()]
    blocks += run_ins(text, marks.body, bare=True, breaks=breaks)
    blocks = list(_apart(sorted(blocks, key=lambda each: each.start)))
    close_heads(text, blocks, len(text))
    reach = 0
    for block in blocks:  # A heading that divides a statement starts no section.
        if block.kind not in (Kind.HEADING, Kind.PROOF):
            reach = block.end
        if block.kind is not Kind.HEADING or block.start >= reach:
            marks.blocks.append(block)
    marks.front += [Span(each.start, each.end) for each in marks.blocks if each.name.lower() == "“abstract”"]
    _label(text, marks)
    marks.pointers = list(_pointers(text, marks))
    return assembled(text, marks)


def outline_of_markdown(text: str) -> Outline:
    try:
        return outlined(text).outline
    except MarkupError as error:
        raise UserError(f"The text is too long: {error}") from None
