"""References that are typed out, such as "Lemmas 2-4"."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator

from worker.documents.spans import Span
from worker.proof.outline.marks import Pointer
from worker.proof.outline.words import NUMBER, WORD, word_in

DASH = re.compile(r"[ ~]*(?:-{1,3}|–|to|through)[ ~]*")

_JOIN = r"(?:\([a-z]{1,4}\))?(?:,?[ ~\n](?:and|&)[ ~\n]|,[ ~\n]?|[ ]?(?:-{1,3}|–|to|through)[ ]?)"
_NUMBERED = re.compile(
    rf"(?<![a-z\\:_-])(?P<word>{WORD}|corollarie|(?:thm|lem|prop|cor)\.?)"
    rf"(?:(?:s|ta)[ ~\n](?P<list>{NUMBER}(?:{_JOIN}{NUMBER}){{0,20}})|[ ~\n]?(?P<one>{NUMBER}))",
    re.IGNORECASE,
)
_NUMBER = re.compile(NUMBER)
_BRACKETS = re.compile(r"(?<!\\)\[[^][$]{1,200}\](?!\(#)")


def typed_names(text: str, body: Span, titles: Collection[int] = ()) -> Iterator[Pointer]:
    """Those in brackets name a part of another work, unless the brackets start at one of the `titles`."""
    brackets = [each.span() for each in _BRACKETS.finditer(text, *body) if each.start() + 1 not in titles]
    for found in _NUMBERED.finditer(text, *body):
        if (index := bisect_right(brackets, found.span())) and brackets[index - 1][1] > found.start():
            continue
        word, numbers = word_in(found["word"]), found["list"] or found["one"]
        previous: re.Match[str] | None = None
        for number in _NUMBER.finditer(numbers):
            ranged = DASH.fullmatch(numbers, previous.end(), number.start()) if previous else None
            first = f"{word} {previous[0]}" if previous and ranged else ""
            yield Pointer(Span(*found.span()), f"{word} {number[0]}", True, first)
            previous = number
