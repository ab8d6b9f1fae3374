"""Finds the answers that a reply marks, and which of them counts.

Only markup and layout decide: boxes, `####`, labels such as "Answer:", sentences and paragraphs. Where
those cannot tell a correction or a remark from a second guess, the other values become rivals of the answer.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

MAX_ANSWER = 1000  # Characters. Nothing longer is an answer, and the limit keeps every pattern here quick.
MAX_MARKERS = 60  # Of each sort, counted from the end.
MAX_GAP = 200  # Characters between two values that are read together.

_BOX = re.compile(r"\\(?:boxed|fbox)(?!\s*\{\s*\})\s*")
# Markdown uses four hashes too, in headings such as `#### Check` and `#### 2. Add them`.
_HASHES = re.compile(r"(?<!#)####(?!#|\s*\Z)(?![ *]{0,4}\d+[.)][ *]+[a-z].*\n)", re.I)
_TITLE = re.compile(r"[^\w\n$\\]*(?:[^\W\d_]{3}|[\u4e00-\u9fff]{2})")
_LABEL = re.compile(
    r"(?P<the>\bthe (?:\w+ )??)?(?P<final>final )?(?<!this )(?<![^\W_])"
    r"(?:answers?|correct option|correct choice)[*_]{0,3} ?"
    r"(?:(?:is|are)\b:?|[:=]|(?P<alone>$))(?:[*_]{2,3}(?=\s))?|<answer>|答案(?:[是为]:?|:)|答:|故选",
    re.I | re.M,
)
_CLOSING_TAG = re.compile(r"####|</answer>|<\|")
_ANSWER_END = re.compile(rf"(?<!\b[A-Z])(?<!\b(?:St|Mt|Mr|Dr))\.\**\s+(?=[A-Z])|。|{_CLOSING_TAG.pattern}")
_MATH_MARKS = re.compile(r"\\(?:q?quad|text|[()\[\],; ])|[$*{}]")
_NAME = r"(?:\\?[A-Za-z]+(?:_\w+)?(?:\(\w\))? *=)"  # The `x =` before a box.
# "and" and "or" join the entries of a list, as they do inside a box.
_OR = re.compile(r"\bor\b|或", re.I)
_LIST_SEPARATOR = re.compile(
    rf"(?>(?:\n *\d+[.)]|[\s,;、./(-]|\b(?:and|or)\b|[和或])*){_NAME}?\s*"
    r"|[^.\n]{0,40}\b(?:and|or)\b[^.,\n]{0,40}",
    re.I,
)
_LETTER = r"(?<![\w'])\(?[A-J]\)?(?![\w'])"
_VALUE = re.compile(rf"[\d\\$]|{_LETTER}")
_FEW_WORDS = r"(?P<gap>[\s,.;(]*(?:[^\W\d_]++(?:'s)?,? *+){1,6}?)"
_NEXT_NUMBER = re.compile(rf"{_FEW_WORDS}(?P<value>-?\d+(?:[./,]\d+)*)")
_NEXT_LETTER = re.compile(rf"{_FEW_WORDS}(?P<value>{_LETTER})")
_CLAUSE_END = re.compile(r" *(?:[.,;)?。\n]|$)")


@dataclass(frozen=True)
class Offer:
    """A marked answer, and where it stands in the reply."""

    start: int
    end: int
    answer: str
    rivals: tuple[str, ...] = ()  # Values beside it. If one of them differs, the reply gives no answer.
    is_final: bool = False  # Its label is "final answer".
    in_sentence: bool = False  # Its label ends in "is" or "are", with no colon.
    is_mention: bool = False  # Its label is inside a sentence and has no article, as in "check our answer:".


def _box(text: str, marker: re.Match[str]) -> Offer:
    rest = text[marker.end() : marker.end() + MAX_ANSWER + 3]
    if not rest.startswith("{"):
        answer = re.split(r"[$\s]", rest, maxsplit=1)[0]
        return Offer(marker.start(), marker.end() + len(answer), answer)
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return Offer(marker.start(), marker.end() + brace.end(), rest[1 : brace.start()])
    return Offer(marker.start(), len(text), "")


def _line(text: str, marker: re.Match[str], whole: bool) -> Offer:
    """The first line after a marker, up to the end of its first sentence; if `whole`, the paragraph."""
    rest = text[marker.end() : marker.end() + 2 * MAX_ANSWER]
    line = next((line for line in rest.splitlines() if line.strip(" \t*_:`$\\[]")), "")
    at = rest.find(line)
    if whole:
        answer = _CLOSING_TAG.split(rest[at:].partition("\n\n")[0], maxsplit=1)[0]
    else:
        answer = _ANSWER_END.split(line[: MAX_ANSWER + 1], maxsplit=1)[0]
    return Offer(marker.start(), marker.end() + at + len(answer), answer)


def _last_markers(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return list(pattern.finditer(text))[-MAX_MARKERS:]


def _labelled(text: str, whole: bool) -> Iterator[Offer]:
    """The offers after a label. The word "answer" alone is a label only as a heading."""
    for marker in _last_markers(_LABEL, text):
        before = text[: marker.start()].rpartition("\n")[2]
        is_label = marker["alone"] is None or len(re.findall(r"\w+", before)) < 2
        if is_label and (offer := _line(text, marker, whole)).answer:
            is_mention = not (marker["the"] or marker["final"]) and bool(re.search(r"[a-z] $", before[-2:]))
            in_sentence = marker[0].lower().endswith(("is", "are"))
            yield replace(
                offer, is_final=bool(marker["final"]), in_sentence=in_sentence, is_mention=is_mention
            )


def _stands_apart(gap: str) -> bool:
    """Whether a box after this gap is a new answer: it has a label, or follows a paragraph or more work."""
    return bool(_LABEL.search(gap) or re.search(r"\n\s*\n|\d|(?:[:=]|\bis) *$", gap))


def _boxes(text: str) -> Offer | None:
    """The last box, with those that stand in a list with it. Any other box close before it is a rival."""
    boxes = [_box(text, marker) for marker in _last_markers(_BOX, text)]
    listed, rivals = boxes[-1:], []
    for box in reversed(boxes[:-1]):
        gap = _MATH_MARKS.sub(" ", text[box.end : listed[0].start])
        if box.end > listed[0].start or len(gap) > MAX_GAP:
            break
        if not _LIST_SEPARATOR.fullmatch(gap) or _LABEL.search(gap):
            rivals = [] if _stands_apart(gap) else [box]
            break
        listed.insert(0, box)
    if not listed:
        return None
    answer = listed[-1].answer
    if len({box.answer for box in listed}) > 1:
        names = [re.search(rf"{_NAME}(?= *$)", text[max(box.start - 20, 0) : box.start]) for box in listed]
        entries = [(name[0] if name else "") + box.answer for name, box in zip(names, listed, strict=True)]
        answer = (" or " if _OR.search(text, listed[0].end, listed[-1].start) else ", ").join(entries)
    start = (rivals or listed)[0].start
    return Offer(start, listed[-1].end, answer, tuple(box.answer for box in rivals))


def _hashes(text: str, whole: bool) -> tuple[list[Offer], list[Offer], list[Offer]]:
    """The `####` lines: plain answers, words with a colon, and words above more text (often a heading)."""
    plain, captioned, titles = [], [], []
    for marker in _last_markers(_HASHES, text):
        line, _, below = text[marker.end() :].partition("\n")
        if label := _LABEL.search(line):
            if label.end() < len(line.rstrip(" *")) or not _BOX.search(below):
                plain.append(_line(text, _LABEL.search(text, marker.end()) or marker, whole))
        elif _TITLE.match(line) and below.strip():
            titles.append(_line(text, marker, whole))
        elif _TITLE.match(line) and ":" in line:  # As in `#### Check: 5 + 2 = 7`.
            captioned.append(_line(text, marker, whole))
        else:
            plain.append(_line(text, marker, whole))
    return plain, captioned, titles


def _title_as_answer(text: str, titles: list[Offer], label: Offer | None) -> Offer | None:
    """The answer in `#### Paris`, if it is the only such line, has one line below, and no label beats it."""
    if len(titles) != 1 or "\n" in text[titles[0].end :].partition("\n")[2].strip():
        return None
    beaten = label and (label.start > titles[0].start or re.search(rf"\d|{_LETTER}", label.answer))
    return None if beaten else titles[0]


def _is_remark(label: Offer, earlier: Offer) -> bool:
    """Whether a value is followed by a sentence that gives none, as "the answer is divisible by 3" is."""
    is_value = _VALUE.search(earlier.answer)
    return bool(label.in_sentence and is_value and not _VALUE.search(" ".join(label.answer.split()[:2])))


def _with_later_label(text: str, marked: Offer, label: Offer) -> Offer:
    """The answer of a reply that has a label after its last box or `####`."""
    if label.is_final and re.fullmatch(r"\S*\d\S*", label.answer.strip(" *_:")):
        return label
    if not label.is_mention and re.search(r"[^\W\d_]", _MATH_MARKS.sub("", text[marked.end : label.start])):
        # The words between may take the marked answer back, so the label must give that answer again.
        return replace(label, start=marked.start, rivals=(marked.answer, *marked.rivals))
    return replace(marked, end=label.end, rivals=(label.answer, *marked.rivals))


def _value_after(text: str, offer: Offer) -> tuple[str, ...]:
    """A value within a few words of the answer that stands on its own, as in `61 (possibly 62)`."""
    answer, rest = _MATH_MARKS.sub("", offer.answer), _MATH_MARKS.sub("", text[offer.end :][:MAX_GAP])
    if re.match(rf"\W*{_LETTER}", answer):
        found = _NEXT_LETTER.match(rest)
    else:
        found = None if _TITLE.match(answer) and not re.search(r"\d", answer) else _NEXT_NUMBER.match(rest)
    if not found:
        return ()
    set_off = re.match(r"\s*[,.;(]| *\n", found["gap"]) and _CLAUSE_END.match(rest, found.end())
    return (found["value"],) if set_off or _OR.search(found["gap"]) or "(" in found["gap"] else ()


def offered(text: str, *, whole: bool = False) -> Offer | None:
    """The last box or `####`, or else the last label. None if the text has no marker."""
    plain, captioned, titles = _hashes(text, whole)
    box, marked = _boxes(text), plain[-1] if plain else None
    labels = sorted(
        [*_labelled(text, whole), *([] if box or marked else captioned)], key=lambda one: one.start
    )
    if box and not (marked and marked.start >= box.end):
        marked = box
    best = marked = marked or _title_as_answer(text, titles, labels[-1] if labels else None)
    for label in labels:
        if not best or (label.start >= best.end and not _is_remark(label, best)):
            best = _with_later_label(text, best, label) if best and marked else label
    return best and replace(best, rivals=(*best.rivals, *_value_after(text, best)))
