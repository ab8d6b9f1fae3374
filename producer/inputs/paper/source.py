"""A document with its blocks, labels and citations found, but nothing made of them yet."""

import re
from bisect import bisect_right

from models.errors import UserError
from producer.inputs.documents import Document, Format
from producer.inputs.origins import Origin, Place
from producer.inputs.paper.blocks import Block, BlockKind, Span
from producer.inputs.paper.citations import Citations
from producer.inputs.paper.environments import arguments, environments
from producer.inputs.paper.headings import markdown_headings, with_headings
from producer.inputs.tex.labels import LABEL
from producer.inputs.tex.macros import split_macros

MAX_BLOCKS = 3_000  # Statements, proofs and headings. A long book has fewer.

_CODE = re.compile(
    r"^[ ]*(```|~~~).*?(?:^[ ]*\1|\Z)|\\begin\{(verbatim|lstlisting|minted)\*?\}.*?(?:\\end\{\2\*?\}|\Z)"
    r"|\\verb\*?([^a-zA-Z\s])[^\n]*?(?:\3|$)",
    re.DOTALL | re.MULTILINE,
)
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")  # As word processors and chat pages leave them.
_DEFINITION = re.compile(r"\\(?:(?:re)?new(?:command|environment)\*?|def)\s*(?:\\[a-zA-Z@]+[#\d]*)?")


def _blanked(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _without_definitions(text: str, body: Span) -> str:
    parts, kept_from = [], 0
    for found in _DEFINITION.finditer(text, *body):
        if found.start() >= kept_from:
            end = arguments(text, found.end(), 5)[1]
            parts += [text[kept_from : found.start()], _blanked(text[found.start() : end])]
            kept_from = end
    return "".join(parts) + text[kept_from:]


class PaperSource:
    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self.text))]
        self.macros = split_macros(self.text)[0]
        # Of the same length as the text, but with nothing in it that only looks like a part of the paper.
        self.live = _CODE.sub(lambda found: _blanked(found[0]), _ODD_SPACE.sub(" ", self.text))
        self.body = Span(0, len(self.text))
        if document.format is Format.TEX:
            begin, end = (re.search(rf"\\{edge}\s*\{{document\}}", self.live) for edge in ("begin", "end"))
            self.body = Span(begin.end() if begin else 0, end.start() if end else len(self.text))
            self.live = _without_definitions(self.live, self.body)
        marked = [*environments(self.live, self.body, self.macros, lambda at: self.place(Span(at, at)))]
        if document.format is not Format.TEX:
            marked += markdown_headings(self.live, document.format)
        self.blocks: list[Block] = with_headings(self.live, self.body, document.format, marked)
        if len(self.blocks) > MAX_BLOCKS:
            raise UserError(
                f"{document.name} is over the limit of {MAX_BLOCKS:,} statements, proofs and headings. "
                "Audit one chapter at a time."
            )

        own = {block.label: block.span.start for block in reversed(self.blocks) if block.label}
        written = [(found[1].strip(), found.start()) for found in LABEL.finditer(self.live, *self.body)]
        self.labels: dict[str, int] = dict(reversed(written)) | own  # The first place of each.
        bare_labels = () if document.format is Format.TEX else own
        self.citations = Citations(self.live, self.body, self.macros, bare_labels)

    def of_kind(self, *kinds: BlockKind) -> list[Block]:
        return [block for block in self.blocks if block.kind in kinds]

    def origins(self, span: Span) -> list[Origin]:
        """The origin of each line that the span touches."""
        first, last = (bisect_right(self._line_starts, position) for position in span)
        return list(self.document.origins.lines[first - 1 : last])

    def place(self, span: Span) -> Place:
        """Where a span lies in the user's files: its first stretch, if it crosses an input."""
        first, last = (bisect_right(self._line_starts, position) for position in span)
        return self.document.origins.places((first, last))[0]
