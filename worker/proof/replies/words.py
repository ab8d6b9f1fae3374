"""Fields that hold one word, such as a verdict. Markup around the word is ignored, and prose never is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

W = TypeVar("W", bound=str)

NONE = "none"

# Emphasis, quotes, brackets, bullets, full stops and tick marks. A question mark is none of these.
MARKUP = " \t\r\n*_`'\"“”‘’#>()[]（）{}$.。!:：•–—-✅✔✓❌✗\ufe0f"
_WRAPPER = re.compile(r"\\(?:boxed|text(?:bf|it|tt|sc)?|math(?:rm|bf)|emph)\b|\\[][()]|</?(?:b|i|em|strong)>")
_FENCE = re.compile(r"```(?:[\w+-]{1,20}(?=[ \t]*\r?\n))?")


@dataclass(frozen=True)
class Question:
    """A request for the word alone, after a field held something else."""

    tag: str
    choices: tuple[str, ...]
    said: str
    field: str = ""  # Where the word is one field of its section.


def word(text: str) -> str:
    """The text without the markup around it, in lower case."""
    return _WRAPPER.sub("", _FENCE.sub("", text)).strip(MARKUP).casefold()


def one_of(choices: Iterable[W], text: str, *labels: str) -> W | None:
    """The choice that the text is exactly. A label may stand before it, as in "Verdict: PASS"."""
    label, colon, rest = text.replace("：", ":").partition(":")
    said = re.sub("[‐‑–_ ]", "-", word(rest if colon and word(label) in labels else text))
    return next((choice for choice in choices if choice == said), None)


def opens_with(choice: str, text: str) -> bool:
    return re.match(rf"{choice}(?![^\W_])", word(text)) is not None


def filled(text: str) -> str:
    """The text, or nothing if it is only markup or the word "none"."""
    return "" if word(text) in ("", NONE) else text
