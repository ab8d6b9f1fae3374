"""Where a paper points at a part of itself: by `\\ref` and its relatives, by label or by number."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from producer.inputs.paper.blocks import NUMBER, WORD, Span, word_in
from producer.inputs.tex.macros import Macro

_COMMAND = re.compile(
    r"\\hyperref\s*\[(?P<anchor>[^][]*)\]|\]\(#(?P<link>[^\s()]+)\)"
    r"|(?P<name>\\[a-zA-Z]+)\*?\s*(?=\{(?P<labels>[^{}]*)\}(?:\{(?P<last>[^{}]*)\})?)"
)
_STANDARD = re.compile(
    r"\\(?:eq|auto|name|page|sub|th|full|labelc|namec|[cvfz]|cpage)?ref(?:range)?", re.IGNORECASE
)
_IN_MACRO = re.compile(r"ref\*?(?:\{|\[)([^{}#\]]*)#1")
_BARE_LABEL = re.compile(r"(?>(?:[\w:.-]++|\\_|\\text\{-\})+)")
_LOOKS_LIKE_LABEL = re.compile(r"(?:lem|thm|prop|cor|lemma|theorem|claim):\w")
_JOIN = r"(?:\([a-z]{1,4}\))?(?:,?[ ~\n](?:and|&)[ ~\n]|,[ ~\n]?|[ ]?(?:-{1,3}|–|to|through)[ ]?)"
_NUMBERED = re.compile(
    rf"(?<![a-z\\{{])(?P<word>{WORD}|corollarie|thm\.?|lem\.|prop\.|cor\.)"
    rf"(?:(?:s|ta)[ ~\n](?P<list>{NUMBER}(?:{_JOIN}{NUMBER}){{0,20}})|[ ~\n]?(?P<one>{NUMBER}))",
    re.IGNORECASE,
)
_DASH = re.compile(r"[ ~]*(?:-{1,3}|–|to|through)[ ~]*")
# A number that belongs to another work: "[3, Theorem 2]", "Smith's Lemma 4", "Theorem 2.1 of Smith".
_FOREIGN_BEFORE = re.compile(
    r"(?:\[[^][]*|(?:[]}*]|\b(?:19|20)\d\d\)?|Part \w+|[A-Z][a-z]+)"
    r"(?<!Then)(?<!Thus)(?<!Now)(?<!Hence)(?<!Finally)(?<!However)(?<!Therefore)"
    r"(?<!Moreover)(?<!Similarly),\s*|['’]s\s|\btheir\s|_id:[ `]*)\Z"
)
_FOREIGN_AFTER = re.compile(
    r"(?:\(\w{1,4}\))?,?\s(?:(?:of|in|from)[\s~](?:\\cite|\[|\*|\\emph|(?!Section|Step|Case)[A-Z])|arXiv)"
)


@dataclass(frozen=True)
class Citation:
    span: Span
    key: str  # A label, or a name such as "Lemma 2.1".
    by_number: bool = False
    range_from: str = ""  # With "Lemmas 2-5", the key of the first.


def _by_command(text: str, body: Span, macros: Mapping[str, Macro]) -> Iterator[Citation]:
    prefixes = {name: found[1] for name, macro in macros.items() if (found := _IN_MACRO.search(macro.source))}
    previous: Citation | None = None
    for found in _COMMAND.finditer(text, *body):
        name = found["name"]
        if name and name not in prefixes and not _STANDARD.fullmatch(name):
            continue
        span = Span(found.start(), found.end("labels") + 1 if name else found.end())
        keys = [key.strip() for key in (found["labels"] or found["anchor"] or found["link"] or "").split(",")]
        ranged: bool = previous is not None and bool(_DASH.fullmatch(text, previous.span.end, span.start))
        for key in (key for key in keys if key and "#" not in key):
            first = previous.key if previous and ranged else ""
            yield (previous := Citation(span, prefixes.get(name, "") + key, range_from=first))
        if name and name.endswith("range") and found["last"]:
            yield Citation(span, found["last"].strip(), range_from=keys[0])


def _by_bare_label(text: str, labels: Collection[str]) -> Iterator[Citation]:
    """The labels that stand in code or in a formula, as Markdown's authors write them for want of `\\ref`."""
    for found in _BARE_LABEL.finditer(text):
        key = found[0].replace("\\_", "_").replace("\\text{-}", "-").strip(".:")
        if (key in labels and not key.isalpha()) or _LOOKS_LIKE_LABEL.match(key):
            yield Citation(Span(*found.span()), key)


def _by_number(text: str, body: Span) -> Iterator[Citation]:
    for found in _NUMBERED.finditer(text, *body):
        before = text[max(0, found.start() - 40) : found.start()]
        link = text.startswith("](", found.end())
        if link or _FOREIGN_BEFORE.search(before) or _FOREIGN_AFTER.match(text, found.end()):
            continue
        word = (word_in(found["word"].lower().rstrip(".")) or "corollary").capitalize()
        numbers = found["list"] or found["one"]
        previous: re.Match[str] | None = None
        for number in re.finditer(NUMBER, numbers):
            dash = _DASH.fullmatch(numbers, previous.end(), number.start()) if previous else None
            first = f"{word} {previous[0]}" if previous and dash else ""
            yield Citation(Span(*found.span()), f"{word} {number[0]}", True, first)
            previous = number


class Citations:
    def __init__(
        self, text: str, body: Span, macros: Mapping[str, Macro], bare_labels: Collection[str]
    ) -> None:
        found = [*_by_command(text, body, macros), *_by_number(text, body)]
        found += _by_bare_label(text, bare_labels) if bare_labels else ()
        self.all: Sequence[Citation] = sorted(found, key=lambda citation: citation.span)
        self._starts = [citation.span.start for citation in self.all]

    def within(self, *spans: Span) -> list[Citation]:
        return [
            citation
            for start, end in spans
            for citation in self.all[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        ]
