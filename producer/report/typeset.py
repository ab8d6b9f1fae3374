"""Text from users and models as HTML. Formulas are marked for the page's script, which typesets them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from time import thread_time

from markupsafe import Markup, escape

from producer.text.terminal import plain
from worker.documents.tex.macros import Macro, expand
from worker.proof.printing.markdown import FORMULA_MARK, Formula, Masked, parser
from worker.proof.printing.tex_formula import MAX_FORMULA

MAX_SECONDS = 10  # Of processor time for one report. What comes later on the page is shown as source.
MAX_TEXT = 200_000  # Characters. Parsing cannot be interrupted, so a longer text is shown as source.
HEADING_SHIFT = 3  # Keeps a model's headings below the page's own.
# A name such as A1.2 in HTML. The first branches pass over code and tags.
_NAME = re.compile(r"<code>[^<]*+|<[^>]*+|(?<![\w.])(\w++(?>(?:\.\d++)+))(?!\w)")


@dataclass(frozen=True)
class Typeset:
    lines: range  # In the source, counted from 1.
    html: Markup


def _source(text: str) -> Markup:
    return Markup('<pre class="source">{}</pre>').format(plain(text))


class Typesetter:
    """Sets the texts of one report, within its time limit. `links` has the id that each name leads to."""

    def __init__(
        self, macros: Mapping[str, Macro] | None = None, links: Mapping[str, str] | None = None
    ) -> None:
        self._links = links or {}
        self._macros = macros or {}
        self._deadline = thread_time() + MAX_SECONDS
        self._formulas: dict[Formula, str] = {}

    def prose(self, text: str) -> Markup:
        if not self._afford(text):
            return _source(text)
        masked = Masked.of(text).as_markdown()
        return self._html(masked, masked.text)

    def phrase(self, text: str) -> Markup:
        """The text with only its formulas set. Much quicker than `prose`, and makes no paragraphs."""
        if "$" not in text and "\\" not in text:
            return Markup(self._linked(escape(plain(text))))
        masked = Masked.of(text)
        return self._filled(masked, escape(masked.text))

    def passages(self, text: str, marked: Collection[int]) -> list[Typeset]:
        """The text block by block, cut so that each of the `marked` lines starts a passage."""
        if not self._afford(text):
            return [Typeset(range(1, text.count("\n") + 2), _source(text))]
        masked = Masked.of(text).as_markdown()
        lines = masked.text.split("\n")
        numbers = list(accumulate((masked.restored(line).count("\n") + 1 for line in lines), initial=1))
        cuts = {
            index
            for index, (first, after) in enumerate(pairwise(numbers))
            if any(number in marked for number in range(first, after))
        }
        for token in parser().parse(masked.text):
            if token.map and token.type in ("fence", "table_open"):
                cuts -= set(range(token.map[0] + 1, token.map[1]))
            if token.map and token.level == 0:
                cuts.add(token.map[0])
        return [
            Typeset(range(numbers[start], numbers[end]), self._html(masked, "\n".join(lines[start:end])))
            for start, end in pairwise(sorted(cuts | {0, len(lines)}))
        ]

    def _afford(self, text: str) -> bool:
        return len(text) <= MAX_TEXT and thread_time() < self._deadline

    def _html(self, masked: Masked, part: str) -> Markup:
        tokens = parser().parse(part)
        for token in tokens:
            token.info = ""  # A fence's language would be the one piece of model text in an attribute.
            if token.type.startswith("heading"):
                token.tag = f"h{min(int(token.tag[1]) + HEADING_SHIFT, 6)}"
            if alignment := token.attrs.pop("style", None):  # The page's policy forbids inline styles.
                token.attrs["class"] = str(alignment).removeprefix("text-align:")
            for code in (token, *(token.children or ())):
                if code.type in ("fence", "code_inline"):
                    code.content = masked.restored(code.content)
        return self._filled(masked, parser().renderer.render(tokens, parser().options, {}))

    def _linked(self, html: str) -> str:
        def link(found: re.Match[str]) -> str:
            target = self._links.get(found[1])
            return f'<a href="#{escape(target)}">{found[0]}</a>' if target else found[0]

        return _NAME.sub(link, str(html)) if self._links else html

    def _filled(self, masked: Masked, html: str) -> Markup:
        pieces = masked.pieces(self._linked(html))
        return Markup("".join(piece if isinstance(piece, str) else self._formula(piece) for piece in pieces))

    def _formula(self, formula: Formula) -> str:
        if formula not in self._formulas:
            marked = ""
            if len(formula.latex) <= MAX_FORMULA and self._afford(formula.latex):
                marked = f' {FORMULA_MARK}="{escape(expand(formula.latex, self._macros))}"'
            self._formulas[formula] = (
                f'<span class="{"display" if formula.display else "inline"}"{marked}>'
                f'<code class="tex">{escape(formula.source)}</code></span>'
            )
        return self._formulas[formula]
