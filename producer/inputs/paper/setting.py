"""Picks the definitions, notation and standing hypotheses that one result needs.

Every rule takes a bounded number of passages, so that no prompt grows with the length of its paper.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise, takewhile
from operator import attrgetter

from producer.inputs import notation
from producer.inputs.paper.blocks import PROOFS, STATEMENTS, Block, BlockKind, Span, innermost
from producer.inputs.paper.results import PaperResult
from producer.inputs.paper.source import PaperSource
from producer.inputs.tex.labels import LABEL_COMMAND

MAX_BYTES = 30_000  # Of one result's setting: about ten pages.
NEARBY = 8  # Paragraphs that lead up to a statement or a proof, or that open its section.
STANDING = 8  # Passages of standing hypotheses, counting back from the result.
UNNAMED = 3  # Definitions in which no term or symbol could be made out, counting back from the result.
MAX_PARAGRAPH = 2_000  # Characters, after which a line's end breaks it. Text from a PDF has no blank lines.

_BREAK = re.compile(r"\n[ \t]*\n\s*+(?!\$\$|\\\[|\\begin|\\end|\\item|[a-z]|[-*] |\d+\. )")
_STANDS = re.compile(
    r"throughout|from now on|henceforth|standing|what follows|sequel|convention|\bwe (?:\w+ ){0,2}assume"
    r"|\b(?:rest|remainder) of th|\ball \w+ (?:are|will be)\b|\balways\b",
    re.IGNORECASE,
)
_SETS_UP = re.compile(r"notation|convention|set-?up|setting|assumption", re.IGNORECASE)
_LOCAL = re.compile(r"th(?:is|e) (?:sub)?section", re.IGNORECASE)
_NO_WORDS = re.compile(
    rf"(?>(?:(?:{LABEL_COMMAND}|\\(?:title|author|date|address|email|bibliography\w*|end))"
    r"\{[^\n]*\}|\\[a-zA-Z]+|\W)*)"
)
_NAMING_SENTENCE = re.compile(r"(?>(?:[^.]++|\.(?!\s))+)\.?")
_NAMES = re.compile(r"\bdefine|\bdenot|:=|\\coloneq|\bput\b", re.IGNORECASE)
_START = attrgetter("span.start")


@dataclass(frozen=True, eq=False)
class PaperPassage:
    span: Span
    block: Block | None  # None for a paragraph of prose.
    scope: Span | None  # The proof in which it lies, outside of which it means nothing.

    @property
    def kind(self) -> BlockKind | None:
        return self.block.kind if self.block else None

    def reaches(self, position: int) -> bool:
        return self.scope is None or self.scope.holds(position)


def _paragraphs(text: str, span: Span) -> Iterator[Span]:
    cuts = [span.start, *(found.end() for found in _BREAK.finditer(text, *span)), span.end]
    for start, end in pairwise(cuts):
        while end - start > MAX_PARAGRAPH and (cut := text.find(".\n", start + MAX_PARAGRAPH // 2, end)) > 0:
            yield Span(start, start := cut + 1).trimmed(text)
        yield Span(start, end).trimmed(text)


def _passages(source: PaperSource, results: Sequence[PaperResult]) -> Iterator[PaperPassage]:
    """The paper in pieces, without its statements and headings."""
    proofs = sorted({span for result in results for span in result.proofs})
    whole = [
        (Span(each.span.start, each.body) if each.kind is BlockKind.HEADING else each.span, each)
        for each in source.blocks
        if each.kind not in PROOFS
    ]
    edges = sorted({*source.body, *chain(*proofs, *(span for span, _ in whole))})
    homes, scopes = innermost(whole, edges), innermost(((span, span) for span in proofs), edges)
    seen = set()
    for start, end in pairwise(edges):
        home, scope = homes.get(start), scopes.get(start)
        if home is None:
            for paragraph in _paragraphs(source.live, Span(start, end)):
                if not _NO_WORDS.fullmatch(source.live, *paragraph):
                    yield PaperPassage(paragraph, None, scope)
        elif home not in seen and home.kind not in (BlockKind.HEADING, *STATEMENTS):
            seen.add(home)
            yield PaperPassage(home.span, home, scope)


def _nearest(passages: Sequence[PaperPassage], position: int, count: int) -> list[PaperPassage]:
    """The last passages before `position` that reach it, the nearest first."""
    earlier = passages[: bisect_left(passages, position, key=_START)]
    return list(islice((each for each in reversed(earlier) if each.reaches(position)), count))


class SettingIndex:
    def __init__(self, source: PaperSource, results: Sequence[PaperResult]) -> None:
        self._source = source
        self.passages = list(_passages(source, results))
        self._sections = source.of_kind(BlockKind.HEADING)
        self._stops = sorted(edge for result in results for span in result.spans for edge in span)
        self._symbols: dict[str, list[PaperPassage]] = defaultdict(list)
        self._terms: dict[str, dict[frozenset[str], list[PaperPassage]]] = defaultdict(dict)
        self._stated: dict[str, list[PaperPassage]] = defaultdict(list)  # Symbols that a statement defines.
        self._seen: dict[str, list[PaperPassage]] = defaultdict(list)  # Where each notable symbol occurs.
        self._standing: list[PaperPassage] = []
        self._unnamed: list[PaperPassage] = []
        homes = innermost(((each.span, each) for each in self._sections), map(_START, self.passages))
        for passage in self.passages:
            self._index(passage, homes.get(passage.span.start))
        for result in results:
            for sentence in _NAMING_SENTENCE.finditer(source.live, result.block.body, result.block.span.end):
                if _NAMES.search(sentence[0]):
                    passage = PaperPassage(Span(*sentence.span()).trimmed(source.live), result.block, None)
                    for symbol in notation.symbols_introduced(sentence[0]):
                        self._stated[symbol].append(passage)

    def _index(self, passage: PaperPassage, section: Block | None) -> None:
        text, block, kind = passage.span.of(self._source.live), passage.block, passage.kind
        if kind is BlockKind.ASIDE:
            return
        for symbol in filter(notation.is_notable, notation.symbols_of(text)):
            self._seen[symbol].append(passage)
        sets_up = section and _SETS_UP.search(section.title)
        if kind is BlockKind.ASSUMPTION or sets_up or _STANDS.search(text):
            local = section and passage.scope is None and _LOCAL.search(text)
            self._standing.append(replace(passage, scope=section.span) if section and local else passage)
        if kind in (BlockKind.DEFINITION, BlockKind.ASSUMPTION) or notation.defines(text):
            terms, symbols = notation.terms_introduced(text), notation.symbols_introduced(text)
            if kind is BlockKind.DEFINITION and block:
                terms += filter(None, [notation.words_of(block.title)])
                self._unnamed += [] if terms else [passage]
            for term in terms:
                self._terms[max(term)].setdefault(term, []).append(passage)
            for symbol in symbols:
                self._symbols[symbol].append(passage)

    def at(self, position: int) -> PaperPassage | None:
        index = bisect_right(self.passages, position, key=_START) - 1
        return self.passages[index] if index >= 0 and self.passages[index].span.holds(position) else None

    def between(self, start: int, end: int) -> list[PaperPassage]:
        first, last = (bisect_left(self.passages, at, key=_START) for at in (start, end))
        return [each for each in self.passages[first:last] if each.kind is not BlockKind.ASIDE]

    def lead_in(self, position: int) -> list[PaperPassage]:
        """The passages that lead up to a position, since the last statement or proof."""
        before = bisect_left(self._stops, position)
        start = position if before and self._stops[before : before + 2] == [position] * 2 else 0
        return self.between(start or (self._stops[before - 1] if before else 0), position)[-NEARBY:]

    def _stretch_after(self, position: int) -> list[PaperPassage]:
        stop = self._stops[bisect_left(self._stops, position + 1) :][:1] or [self._source.body.end]
        return self.between(position, stop[0])[:NEARBY]

    def _around(self, result: PaperResult) -> Iterator[PaperPassage]:
        starts = [span.start for span in result.spans]
        for start in starts:
            yield from (each for each in self.lead_in(start) if each.kind in (None, BlockKind.REMARK))
        for following in self._stretch_after(result.block.span.end)[:1]:
            if not following.block and notation.defines(following.span.of(self._source.live)):
                yield following
        for start in starts:
            yield from _nearest(self._standing, start, STANDING)
            yield from _nearest(self._unnamed, start, UNNAMED)
            openings = [each.body for each in self._sections if each.span.holds(start)]
            openings += [span.start for each in result.ancestors for span in each.proofs if span.holds(start)]
            for passages in map(self._stretch_after, openings):
                yield from (each for each in passages if not each.block and each.span.start < start)
            if result.parent:
                yield from (each for each in _nearest(self.passages, start, NEARBY) if each.scope)

    def _definitions(self, text: str, position: int, known: set[object]) -> Iterator[PaperPassage]:
        """For each term and symbol that is not yet `known`, where it was last introduced, or else next is."""
        words, symbols = notation.words_of(text), notation.symbols_of(text) - known
        terms = {
            term: found
            for word in sorted(words)
            for term, found in self._terms.get(word, {}).items()
            if term <= words and term not in known
        }
        known |= {*terms, *symbols}
        for found in terms.values():
            formal = [each for each in found if each.block] or found
            outside_proofs = (each for each in formal if each.scope is None)
            yield from _nearest(formal, position, 1) or islice(outside_proofs, 2)
        bound = notation.symbols_introduced(text)
        for symbol in sorted(symbols):
            found = self._symbols.get(symbol, [])
            if nearest := _nearest(found, position, 1):
                formal = [each for each in found if each.kind not in (None, BlockKind.REMARK)]
                yield from (*nearest, *_nearest(formal, position, 1))
            elif symbol not in bound:
                stated = self._stated.get(symbol, [])
                later = (each for each in (*found, *stated) if each.block and each.scope is None)
                nearest = _nearest(stated, position, 1)
                yield from nearest or [*islice(later, 1), *self._first(symbol, position)]

    def _first(self, symbol: str, position: int) -> list[PaperPassage]:
        """The passage where a symbol first occurs, which most likely explains one that no wording defines."""
        earlier = takewhile(lambda each: each.span.start < position, self._seen.get(symbol, ()))
        reaching = [each for each in earlier if each.reaches(position)]
        formal = [each for each in reaching if each.kind is BlockKind.DEFINITION]
        return (formal or reaching)[:1]

    def _cited(self, span: Span) -> Iterator[PaperPassage]:
        for citation in self._source.citations.within(span):
            if citation.by_number:
                for each in self.passages:
                    if each.block and each.block.number and each.block.name.lower() == citation.key.lower():
                        yield each
                continue
            found = self.at(self._source.labels.get(citation.key, -1))
            if found and (found.block or found.reaches(span.start)):
                yield found

    def needed(
        self, result: PaperResult, own: Sequence[Span], others: Sequence[Span]
    ) -> tuple[list[Span], int]:
        """The passages for a result's `own` text and the `others` shown with it, and how many did not fit."""
        text = self._source.live
        shown = [*own, *others]
        kept: dict[Span, None] = {}
        dropped: set[Span] = set()
        room = MAX_BYTES

        def take(passages: Iterable[PaperPassage]) -> list[Span]:
            nonlocal room
            fresh = []
            for span in (each.span for each in passages):
                if span in kept or any(each.holds(span.start) for each in shown):
                    continue
                if (size := len(span.of(text).encode())) > room:
                    dropped.add(span)
                    continue
                room -= size
                kept[span] = None
                fresh.append(span)
            return fresh

        known: set[object] = set()
        fresh = take(each for span in shown for each in self._cited(span))
        for span in shown:
            fresh += take(self._definitions(span.of(text), span.start, known if span in others else set()))
        fresh += take(self._around(result))
        for span in fresh:  # Grows as it is read: definitions lean on earlier ones.
            fresh += take([*self._cited(span), *self._definitions(span.of(text), span.start, known)])
        return sorted(kept), len(dropped)
