"""Finds the final answer in a reply."""

import re
import unicodedata
from typing import NamedTuple

from worker.kinds.sweep.markers import MAX_ANSWER, offered
from worker.kinds.sweep.thinking import final_text

SEARCHED = 20_000  # Only so much of a reply's end is searched.

_NUMBER = re.compile(r"\d+(?:[.,/]\d+)*")
_OPENING_WORD = re.compile(r"[^\W\d_]{2,12},")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_WRAPPERS = [(mark, mark) for mark in ("**", "*", "_", "`", "$")]
_WRAPPERS += [(r"\(", r"\)"), (r"\[", r"\]"), ("<", ">")]
_FULL_WIDTH = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}
_FRACTIONS = {sign: " " + unicodedata.normalize("NFKC", sign).replace("⁄", "/") for sign in "½⅓⅔¼¾⅛"}
_SIGNS = (
    _FULL_WIDTH
    | str.maketrans("−–￥\u00a0\u202f\u2009\u3000", "--¥    ", "✓✔✅\ufe0f")
    | str.maketrans(_FRACTIONS | {"²": "^2", "³": "^3"})
)
_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")


class Extracted(NamedTuple):
    """A reply's final answer."""

    answer: str | None
    is_marked: bool = False  # False if the reply merely ends with it.
    rivals: tuple[str, ...] = ()  # As in `markers.Offer`.


def plain_signs(text: str) -> str:
    """Full-width and typographic signs as a keyboard has them. NFKC would make 32 of 3²."""
    return text.translate(_SIGNS)


def without_text_commands(text: str) -> str:
    return _TEXT.sub(r" \1", text).strip()


def tidy(text: str) -> str:
    """The text without the emphasis, math delimiters and full stop around it."""
    while True:
        before = text = text.strip()
        text = text.removesuffix(".").removesuffix("。")
        for opening, closing in _WRAPPERS:
            if len(text) > len(opening + closing) and text.startswith(opening) and text.endswith(closing):
                text = text[len(opening) : -len(closing)]
        if text == before:
            return text


def _without_emphasis(answer: str) -> str:
    """Emphasis may have opened before the marker, as in `**Answer: 61**`."""
    return tidy(tidy(answer).strip("*"))


def _concludes(text: str, line: str) -> bool:
    """Whether a last line with one number is laid out as a conclusion.

    Its first word is set off, as in `So, she has 18`, or its number is the result of the last equation.
    """
    if len(numbers := _NUMBER.findall(line)) != 1:
        return False
    result = _NUMBER.search(text.removesuffix(line).rpartition("=")[2]) if "=" in text else None
    return bool(_OPENING_WORD.match(line) or (result and result[0] == numbers[0]))


def extract(reply: str, *, whole: bool = False) -> Extracted:
    """What the reply marks as its answer; else the last line, or its bold part.

    `whole` keeps the reasons and the rivals of an answer in its text, for a judge to weigh.
    """
    text = plain_signs(final_text(reply)[-SEARCHED:])
    line = text.rpartition("\n")[2][: MAX_ANSWER + 1]
    rivals: tuple[str, ...] = ()
    is_marked = True
    if (offer := offered(text, whole=whole)) and whole and offer.rivals:
        answer = text[offer.start :][:MAX_ANSWER]
    elif offer:
        answer, rivals = offer.answer, offer.rivals
    elif len(bold := _BOLD.findall(line)) == 1 and not whole:
        answer = bold[0]
    else:
        answer = line if "\nB: " in text else line.removeprefix("A: ")
        is_marked = answer != line or _concludes(text, line)
    if len(answer) > MAX_ANSWER:
        return Extracted(None)
    return Extracted(_without_emphasis(answer) or None, is_marked, tuple(map(_without_emphasis, rivals)))
