"""What an auditor is shown of a paper for one result. Nothing in it depends on where the result stands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from producer.inputs.origins import Origin, Origins
from producer.inputs.paper.blocks import Span
from producer.inputs.paper.environments import DISPLAY
from producer.inputs.paper.results import PaperResult
from producer.inputs.paper.structure import ParsedPaper
from producer.inputs.tex.bibliography import cited_entries, own_entries
from producer.inputs.tex.macros import definitions_for
from worker.kinds.audit.standings import Support
from worker.proof.roles.one_result import Brief

DISPLAY_REACH = 3_000  # Characters on each side of a label in which its display is sought.

_DISPLAY_EDGE = re.compile(rf"\\(?:begin|end)\{{{DISPLAY}\}}|\\item\b|\n[ ]*\n")
_ASKS = re.compile(r"\w\W{0,3}\?\s|\bor disprove\b")
_ONLY_ASKS = "[This asks something, and its answer is not shown. No answer to it may be assumed:]"
_QUOTED = "[Quoted from the literature, and not proved in the paper:]"
_UNPROVED = "[Stated nearby, with no marked proof:]"
_SEPARATE = "[Its proof is audited separately.]"
_NO_PROOF = (
    "[The paper gives no proof. It holds that this follows at once from the results that may be assumed.]"
)


@dataclass(frozen=True)
class Excerpt:
    brief: Brief
    proof: str
    origins: Origins  # Of the proof's lines.


class Excerpts:
    def __init__(self, paper: ParsedPaper) -> None:
        self._paper, self._source, self._text = paper, paper.source, paper.source.text
        self._works = own_entries(self._text) | dict(paper.source.document.bibliography)

    def _stated(self, result: PaperResult, other: PaperResult) -> str:
        name = self._paper.links.cited_as.get((result, other))
        notes = (name and f"[Cited as {name}:]", self._asks(other) and _ONLY_ASKS)
        return "".join(f"{note}\n" for note in notes if note) + other.block.span.of(self._text)

    def _asks(self, result: PaperResult) -> bool:
        block = result.block
        return block.word in ("problem", "question") or bool(_ASKS.search(self._text, *block.span))

    def _display(self, position: int) -> str:
        """The equation or the item that holds a label."""
        start, end = max(0, position - DISPLAY_REACH), position + DISPLAY_REACH
        opening = [edge.start() for edge in _DISPLAY_EDGE.finditer(self._text, start, position)][-1:]
        closing = _DISPLAY_EDGE.search(self._text, position, end)
        return self._text[opening[0] if opening else position : closing.end() if closing else end].strip()

    def _traced(self, parts: Sequence[Span | str], start: Span) -> tuple[str, Origins]:
        """The parts as one text, and its origins. Our remarks count as the line before, or as `start`."""
        texts, lines = [], list[Origin]()
        for part in parts:
            span = part.trimmed(self._text) if isinstance(part, Span) else None
            texts.append(span.of(self._text) if span else str(part))
            lines += self._source.origins(span) if span else lines[-1:] or self._source.origins(start)[:1]
        return "\n".join(texts), Origins(file=self._source.document.origins.file, lines=tuple(lines))

    def _proof(self, result: PaperResult) -> list[Span | str]:
        """The parts of its proof. A cited result stands among them, where auditors check it as a citation."""
        parts: list[Span | str] = []
        for used in result.uses:
            if used.support is Support.CITED and used.parent is not result:
                name = self._paper.links.cited_as.get((result, used))
                parts += [_QUOTED if name is None else f"{_QUOTED} {name}", used.block.span]
        for step in result.quotes:
            parts += [_UNPROVED, step.block.span]
        ends = {span.end for span in result.proofs}
        for span in self._paper.links.own_spans(result):
            parts += [span] if span.end in ends else [span, _SEPARATE]
        return parts if result.proofs else [*parts, result.block.span, _NO_PROOF]

    def _framed(self, brief: Brief, proof: str, origins: Origins) -> Excerpt:
        shown = "\n".join((*brief.passages, proof))
        macros = [each for each in definitions_for(shown, self._source.macros) if each not in shown]
        works = cited_entries(shown, self._works)
        frame = {"macros": tuple(macros), "works": tuple(works), "caveat": self._source.document.caveat}
        return Excerpt(brief.model_copy(update=frame), proof, origins)

    def of(self, result: PaperResult) -> Excerpt:
        given = [self._stated(result, each) for each in result.uses if each.support is not Support.CITED]
        borrowed = [
            f"[Shown in the proof of {owner.block.label or 'one of these'}, under its hypotheses:]\n"
            + self._display(position)
            for owner, position in self._paper.links.borrowed[result]
            if owner in result.uses
        ]
        brief = Brief(
            statement=result.block.span.of(self._text),
            question=self._asks(result),
            setting=tuple(span.of(self._text) for span in self._paper.settings[result]),
            enclosing=tuple(each.block.span.of(self._text) for each in reversed(result.ancestors)),
            given=tuple(dict.fromkeys((*given, *borrowed))),
            mentioned=tuple(self._stated(result, each) for each in result.mentions),
            missing=tuple(result.missing),
        )
        return self._framed(brief, *self._traced(self._proof(result), result.block.span))

    def whole(self) -> Excerpt:
        """The excerpt of a paper in which no result has a marked proof: all of it."""
        return self._framed(Brief(), *self._traced([self._source.body], self._source.body))
