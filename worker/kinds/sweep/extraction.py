"""Finds the final answer in a reply."""

import re
import unicodedata

from worker.kinds.sweep.markers import MAX_ANSWER, offered
from worker.kinds.sweep.thinking import final_text

SEARCHED = 20_000  # Only so much of a reply's end is searched.

_CONCLUSION = re.compile(r"(?:so|thus|hence|therefore)\b|(?-i:A): |所以|因此", re.I)
_OPTION_DISCUSSED = re.compile(r"\W*[A-Z][.)] .*\b(?:is|are)\b")  # `C. Oslo is wrong` chooses nothing.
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


def extract(reply: str, *, whole: bool = False) -> tuple[str | None, bool]:
    """What the reply marks as its answer; else the last line, or its bold part.

    The flag says whether the reply offers it as its answer, or merely ends with it. `whole` keeps the
    reasons and second thoughts that follow an answer, for a judge to weigh.
    """
    text = plain_signs(final_text(reply)[-SEARCHED:])
    answer, is_offered = offered(text, whole=whole), True
    if answer is None:
        line = text.rpartition("\n")[2][: MAX_ANSWER + 1]
        if len(bold := _BOLD.findall(line)) == 1 and not whole:
            answer = bold[0]
        elif not _OPTION_DISCUSSED.match(line):
            answer = line.removeprefix("A: " * ("\nB: " not in text))
            is_offered = bool(_CONCLUSION.match(line))
    if answer is None or len(answer) > MAX_ANSWER:
        return None, is_offered
    # Emphasis may have opened before the marker, as in `**Answer: 61**`.
    return tidy(tidy(answer).strip("*")) or None, is_offered
