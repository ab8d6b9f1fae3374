"""What a paper's running text says of a statement that has no marked proof."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from producer.inputs.paper.blocks import Block, BlockKind, Span
from producer.inputs.paper.names import Names
from producer.inputs.paper.results import PaperResult
from producer.inputs.paper.source import PaperSource
from producer.inputs.tex.labels import LABEL

LEAD_IN = 300  # Characters before a statement or a proof in which the paper may introduce it.

_SOURCED = re.compile(
    r"\\cite|\[[\w+ ,.]{1,30}\]|\b(?:1[89]|20)\d\d\b|(?i:folklore|classical|well.known)"
    r"|\w['’]s (?i:theorem|lemma|inequality)|\w(?:--|–)[A-Z]"
)
_LEADS_WITH_SOURCE = re.compile(
    rf"\s*(?:{LABEL.pattern}\s*)?(?:\\(?:rm|upshape|textup|emph)\b|[({{\s]|see|cf\.)*\\cite"
)
_SENTENCE_END = re.compile(r"(?<=[a-z]{3}|..[$})])\.\s+(?=[A-Z])|\n\s*\n(?=\s*\S)|\\end\{\w+\*?\}")
_CREDITS = re.compile(
    r"\bdue to\b|\b(?:proved|shown|established) (?:by|in)\b|\brecall|\bknown\b|\btheorem of\b", re.I
)
_OWN = re.compile(
    r"\bour\b|\bwe (?!recall|use|need|will (?:use|need))|improv|generali|extend|strengthen|analog", re.I
)
_FOLLOWS = r"\s+(?:now |then )?(?:follows|is (?:an? )?(?:immediate|direct|easy|special case|consequence))\b"
_NAMED_FOLLOWS = re.compile(_FOLLOWS)
_THIS_FOLLOWS = re.compile(rf"\s*(This|It|The (?:proof|lemma|theorem|proposition|result)){_FOLLOWS}")
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n")


def is_cited(source: PaperSource, block: Block) -> bool:
    """Whether its title, its first words or the sentence before it credit it to another work."""
    before = _SENTENCE_END.split(source.live[max(0, block.span.start - LEAD_IN) : block.span.start])[-1]
    credited = "\\cite" in before and _CREDITS.search(before) and not _OWN.search(before)
    return bool(credited or _SOURCED.search(block.title) or _LEADS_WITH_SOURCE.match(source.live, block.body))


def proofs_in_prose(
    source: PaperSource, names: Names, unproved: list[PaperResult]
) -> Iterator[tuple[PaperResult, Span]]:
    """Proofs in running text: a paragraph from "Theorem 2 follows", or "This follows" after a statement."""
    marked = [each for each in source.blocks if each.kind is not BlockKind.HEADING]
    starts, waiting = [each.span.start for each in source.blocks], set(unproved)

    def paragraph(start: int) -> Span:
        following = starts[bisect_right(starts, start) :][:1] or [source.body.end]
        end = _PARAGRAPH_END.search(source.live, start, following[0])
        return Span(start, end.start() if end else following[0]).trimmed(source.live)

    for result in unproved:
        if found := _THIS_FOLLOWS.match(source.live, result.block.span.end):
            yield result, paragraph(found.start(1))
    for citation in source.citations.all:
        start, end = citation.span
        if _NAMED_FOLLOWS.match(source.live, end) and not any(each.span.holds(start) for each in marked):
            word = re.search(r"[A-Z][a-z]+[ ~]\Z", source.live[max(0, start - 20) : start])
            for result in waiting.intersection(names.cited(citation)):
                yield result, paragraph(start - len(word[0]) if word else start)
