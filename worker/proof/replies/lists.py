"""Fields that list things: the lines of a gap, and the names of lemmas. Both may hold ranges."""

import re
from collections.abc import Sequence

from worker.proof.replies.sections import names_in
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import Lemma

KEY = re.compile(r"@p?\d{1,5}\b")  # Of a part of a paper. No mathematics is written so.
MAX_LEMMAS = 100  # In one reply, and so in one range. More is a model caught in a loop.

_TO = r" ?(?:[-‐‑‒–—−~～]{1,3}|\.{2,3}|…|, ?(?:\.{3}|…|\\l?dots) ?,|to|through) ?"
_SPAN = rf"l?(\d{{1,7}})(?:{_TO}(?:lines? |l|the )?(\d{{1,7}}|end))?(?![a-z\d]|\.\d)"
# Numbers are lines at the start of the field, or after the word "line". Others may count anything.
_LIST_OF_LINES = re.compile(
    rf"(?:^\W{{0,4}}|\blines?\W{{0,2}})(?>(?:{_SPAN}(?: ?\([^()]{{0,80}}\))?(?:[,;，、&\s]|and){{0,6}})+)"
)
_BRACKETS = re.compile(r"\([^()]*\)")
_RANGE = re.compile(
    rf"\b(([A-Z]{{1,3}})(\d{{1,3}})\.)(\d{{1,3}}){_TO}(?:[Ll]emma )?(?:\2?\3\.)?(\d{{1,3}})\b(?!\.\d)"
)
_LIST_MARKUP = re.compile(r"\b(?:[Ll]emmas?|and)\b|^ ?\d{1,3}\. ", re.MULTILINE)


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", re.sub("[*_`]", "", text))


def line_spans(text: str, last_line: int) -> list[tuple[int, int]]:
    """The places in "5–9, 37", in order."""
    plain = _plain(text).lower()
    parts = (plain, *(f"aside {aside}" for aside in _BRACKETS.findall(plain)))  # There only "line" counts.
    lists = (_BRACKETS.sub(" ", each[0]) for part in parts for each in _LIST_OF_LINES.finditer(part))
    spans = []
    for first, last in re.findall(_SPAN, " ; ".join(lists)):
        end = int(last) if last.isdigit() else last_line if last else int(first)
        spans.append((max(1, min(int(first), end)), min(last_line, max(int(first), end))))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for span in spans if span[0] <= span[1]):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def keys_in(text: str) -> tuple[str, ...]:
    """The keys of a paper's parts that a text names, also in a range such as "@3–@5"."""
    found = re.findall(rf"@(p?)(\d{{1,5}})(?:{_TO}@\1(\d{{1,5}}))?\b", _plain(text).lower())
    keys = (f"@{kind}{at}" for kind, first, last in found for at in range(int(first), int(last or first) + 1))
    return tuple(dict.fromkeys(keys))


def spelt_out(text: str) -> str:
    """The text with each range of lemmas as a list."""

    def every(found: re.Match[str]) -> str:
        first, last = int(found[4]), int(found[5])
        numbers = range(first, last + 1) if first < last <= MAX_LEMMAS else ()
        return ", ".join(f"{found[1]}{number}" for number in numbers) or found[0]

    return _RANGE.sub(every, text)


def lemmas_mentioned(text: str) -> list[str]:
    """Every id in a text, with those inside a range such as "A1.1–A1.4"."""
    return list(dict.fromkeys(re.findall(LEMMA_ID, spelt_out(_plain(text)))))


def lemmas_listed(text: str, lemmas: Sequence[Lemma]) -> tuple[str, ...]:
    """The ids in a list of nothing but names. Prose may take any of them back, so with prose it is empty."""
    known = {each.alias: each.id for each in lemmas if each.alias} | {each.id: each.id for each in lemmas}
    names = names_in(listed := _LIST_MARKUP.sub(" ", spelt_out(_plain(text))))
    only_names = all(name in known or re.fullmatch(LEMMA_ID, name) for name in names)
    if not only_names or re.search(r"[^\w\s.,;，、。&•()\[\]$-]|[^\W\x00-\x7f]", listed):
        return ()
    return tuple(dict.fromkeys(known.get(name, name) for name in names))
