"""Tells a path from a text by its form, so that nobody pays to have a mistyped path proved."""

import os
import re
import unicodedata

MAX_PATH = 4096  # Linux's PATH_MAX. Anything longer is text.
MIN_WORDS = 4  # Of a statement with neither a formula nor a full stop. "Copy of draft 2" has three.

# A URL, an arXiv or DOI id, or a path from the root, a home, this folder, a variable or a Windows drive.
_START = re.compile(
    r"[a-z][\w+.-]*://|www\.|(arxiv|doi):? ?\d|/[^-/\s][^/\s]*/|(~\w*|\.\.?|%\w+%)[/\\]|\$\{?\w{3,}\}?/[^$]*$"
    r"|\\\\[\w.-]+\\|[a-z]:(/|\\[^$]*$(?<![.?]))",
    re.I,
)
_AFTER_NAME = r"([:#][\w=:-]*)?[.,;]?$"  # A line or page, or punctuation that was copied along.
_READABLE_SUFFIX = re.compile(
    rf"\.(md|markdown|txt|tex|j2|pdf|lean|csv|tsv|jsonl?|parquet|zip|t?gz){_AFTER_NAME}", re.I
)
_OTHER_SUFFIX = re.compile(r"\w\.[a-z][a-z\d]{1,7}$", re.I)
# A separator beside a word. The parts of a fraction are short, as in dy/dx, or are calls or TeX commands.
_FOLDER = re.compile(r"(?<![\\\w])[^\W\d]{4,}[/\\]|\S/[^\W\d]{4,}(?![\w(])|^[^\W\d]{3}[/\\]")
_FORMULA = re.compile(r" (:?=|[<>!]=?|[≤≥≠≡∈∣⊂⊆→↔]) |\$.+\$|\s\\[a-zA-Z]|\\[(\[]|\\\w+\{")
_SYMBOL = re.compile(r"[=<>^|，：]")
_SENTENCE_END = re.compile(r"[^\s.] ?[.?!。．？！][)*_]*\s*$")


def _trimmed(given: str) -> str:
    """Without the spaces, quotes and invisible characters that come with a pasted path."""
    return "".join(each for each in given if unicodedata.category(each) != "Cf").strip().strip("'\"`“”‘’ ")


def has_path_form(given: str) -> bool:
    """Whether a string is written as a path or an address is, whether or not anything is there."""
    if len(given) > MAX_PATH or not (line := _trimmed(given)):
        return False
    if os.path.exists(line):  # noqa: PTH110 - `Path.exists` raises for a long name
        return True
    if "\n" in line:
        return all(map(has_path_form, line.split("\n")))
    if _START.match(line) or _READABLE_SUFFIX.search(line):
        return True
    if _FORMULA.search(line) or _SENTENCE_END.search(line):
        return False
    in_folder = "/" in line and os.path.isdir(line.partition("/")[0])  # noqa: PTH112
    return in_folder or bool(_FOLDER.search(line) or _OTHER_SUFFIX.search(line))


def _states_something(line: str) -> bool:
    if _FORMULA.search(line):
        return True
    if len(line.rstrip("0123456789.()").split()) >= MIN_WORDS:
        return not has_path_form(line)
    has_symbol = _SYMBOL.search(line) or any(ord(c) > 127 and unicodedata.category(c) == "Sm" for c in line)
    return bool(has_symbol or _SENTENCE_END.search(line)) and not (
        _FOLDER.search(line) or has_path_form(line)
    )


def is_text(given: str) -> bool:
    """Whether a string is surely no path: some line has a formula, a sentence's end or several words."""
    if len(given) > MAX_PATH:
        return True
    return not has_path_form(given) and any(map(_states_something, _trimmed(given).splitlines()))
