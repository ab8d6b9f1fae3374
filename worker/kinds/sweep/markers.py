"""The places where a reply offers an answer, and which of them is its last word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_ANSWER = 1000  # Characters. Nothing longer is an answer, and the limit keeps every pattern here quick.
MAX_MARKERS = 60  # Of each sort, counted from the end.

_BOX = re.compile(r"\\(?:boxed|fbox)(?!\s*\{\s*\})\s*")
# Markdown uses four hashes too, in headings such as `#### Step 2` and `#### 2. Add them`.
_HASHES = re.compile(r"(?<!#)####(?!#|\s*\Z)(?![ *]{0,4}(?:step\b|\d+[.)][ *]+[a-z].*\n))", re.I)
_TITLE = re.compile(r"[^\w\n$\\]*(?:[^\W\d_]{3}|[\u4e00-\u9fff]{2})")
_KNOWN_TITLE = re.compile(
    r"[^\w\n]*(?:\w+[ -]){0,2}(?:verif|check|expla|note|conclu|summary|why|reason|justif|solution|proof"
    r"|remark|breakdown|calculat|detail|analysis|work|验证|检验|解释|解析|说明|总结)",
    re.I,
)
_PHRASE = re.compile(
    r"(?<!this )(?<![^\W_])(?:answers?|correct option|correct choice)[*_]{0,3} ?(?:(?:is|are)\b:?|[:=]|$)"
    r"(?:[*_]{2,3}(?=\s))?|<answer>|答案(?:[是为]:?|:)|答:|故选",
    re.I | re.M,
)
# The end of a sentence, a reason that follows, or a closing tag.
_ANSWER_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Mt|Mr|Dr))\.\**\s+(?=[A-Z])|[,;] +(?=(?:as|which|so)\b)|,? (?=because|since)"
    r"|。|,因为|####|</answer>|<\|"
)
_CLOSING_TAG = re.compile(r"####|</answer>|<\|")
_CORRECTION = re.compile(
    r"\b(?:wait|actually|oops|correction|mistaken?|misread|wrong|incorrect|however|instead|reconsider\w*|no[,.!])"
    r"|不对|错了|更正",
    re.I,
)
# What follows "the answer is" in a remark about an answer that was already given.
_REMARK = re.compile(
    r"(?!(?:about|approximately|around|roughly|therefore|thus|then|actually|simply|just|option|choice|equal)\b)"
    r"(?:[a-z]{2,}(?:,? \S+){2}|(?:a|an|the|in) \w|\w{4,}(?:ed|ble)\b"
    r"|(?:consistent|correct|right|valid|unique|exact|final|positive|indeed|accurate)\b|正确|合理|对的)"
)
_WITHDRAWAL = re.compile(r"(?:not|no|none|un(?:known|clear|defined|determined)|impossible|either)\b")
_HEDGE = r"(?:or|maybe|perhaps|possibly|alternatively|(?:might|could|may)(?: also)? be|或者?)"
_MATH_MARKS = re.compile(r"\\(?:q?quad|text|[()\[\],; ])|[$*{}]")
_LABEL = r"(?:\\?[A-Za-z]+(?:_\w+)?(?:\(\w\))? *=)"
_JOINS = re.compile(
    rf"(?>(?:\n *\d+[.)]|[\s,;、./(-]|\b(?:and|also|but|it|though|{_HEDGE})\b|和|或)*){_LABEL}?\s*", re.I
)
_SAME_SENTENCE = re.compile(rf"[^.\n]{{0,40}}\b(?:and|{_HEDGE})\b[^.\n]{{0,40}}", re.I)
_OTHER_CASE = re.compile(r"\b(?:otherwise|else|if not|unless|depending)\b|^[^.\n]*\bif\b[^.\n]*$", re.I)
_INFERENCE = re.compile(
    r"\b(?:so|thus|hence|therefore|then|sum|total|product|answer|giv\w+|equivalently)\b", re.I
)
_SECOND_GUESS = re.compile(
    rf"[\s,.(]*(?:(?:but|though|it) )*(?:{_HEDGE},? +)+(?:it is |it's )?(-?\d[\d./]*|\(?(?-i:[A-J])\)?)"
    r" *(?:[.,;)?\n]|$|if\b|depending\b)",
    re.I,
)


@dataclass(frozen=True)
class Offer:
    start: int
    end: int
    answer: str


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


def _joined(gap: str) -> bool:
    """Whether two boxes with this between them are parts of one answer, or two guesses at it."""
    gap = _MATH_MARKS.sub(" ", gap)
    if len(gap) > 200 or _CORRECTION.search(gap):
        return False
    linked = _SAME_SENTENCE.fullmatch(gap) or _OTHER_CASE.search(gap)
    return bool(_JOINS.fullmatch(gap) or (linked and not _INFERENCE.search(gap)))


def _boxes(text: str) -> Offer | None:
    """The last box, with those that stand in a list with it."""
    boxes = [_box(text, marker) for marker in _last_markers(_BOX, text)]
    run = boxes[-1:]
    for box in reversed(boxes[:-1]):
        if box.end > run[0].start or not _joined(text[box.end : run[0].start]):
            break
        run.insert(0, box)
    if len({box.answer for box in run}) < 2:
        return run[-1] if run else None
    labels = [re.search(rf"{_LABEL}(?= *$)", text[max(box.start - 20, 0) : box.start]) for box in run]
    answers = [(label[0] if label else "") + box.answer for label, box in zip(labels, run, strict=True)]
    either = re.search(rf"\b{_HEDGE}\b", text[run[0].end : run[-1].start], re.I)
    return Offer(run[0].start, run[-1].end, (" or " if either else ", ").join(answers))


def _hashes(text: str, others: bool, whole: bool) -> Iterator[Offer]:
    """The offers after `####`. Words above more text are a heading if the reply answers elsewhere."""
    for marker in _last_markers(_HASHES, text):
        line, _, below = text[marker.end() :].partition("\n")
        titled = below.strip() and _TITLE.match(line)
        if phrase := _PHRASE.search(line):
            if phrase.end() < len(line.rstrip(" *")) or not _BOX.search(below):
                yield _line(text, _PHRASE.search(text, marker.end()) or marker, whole)
        elif others and _KNOWN_TITLE.match(line) and ":" in line:  # As in `#### Check: 5 + 2 = 7`.
            continue
        elif not (titled and (others or _KNOWN_TITLE.match(line))):
            others = others or not titled
            yield _line(text, marker, whole)


def _replaces(text: str, earlier: Offer, later: Offer, *, by_default: bool) -> bool:
    """Whether "the answer is …" takes the place of what was offered before it."""
    said = later.answer.strip(" *_:")
    says_anew = not _REMARK.match(said) or bool(_WITHDRAWAL.match(said))
    if _CORRECTION.search(text[earlier.end : later.start]):
        return says_anew or bool(_CORRECTION.match(said))
    is_final = text[max(later.start - 6, 0) : later.start].lower() == "final "
    is_bare = len(said.split()) == 1 and any(map(str.isdigit, said))
    return (by_default or (is_final and is_bare)) and says_anew


def offered(text: str, *, whole: bool = False) -> str | None:
    """The last box or `####`, or else the last "answer is". None if the text has no such marker."""
    box, phrases = _boxes(text), [_line(text, marker, whole) for marker in _last_markers(_PHRASE, text)]
    stated = [phrase for phrase in phrases if not _REMARK.match(phrase.answer.strip(" *_:"))]
    hashes = [*_hashes(text, bool(box), whole)]
    if hashes and _TITLE.match(hashes[-1].answer) and stated and stated[-1].start > hashes[-1].end:
        hashes = [offer for offer in hashes if not _TITLE.match(offer.answer)]
    marked = max([*hashes[-1:], *filter(None, [box])], key=lambda offer: offer.start, default=None)
    best = marked
    for phrase in phrases:
        if not best or (
            phrase.start >= best.end and _replaces(text, best, phrase, by_default=best is not marked)
        ):
            best = phrase
    if best is None:
        return None
    guess = _SECOND_GUESS.match(_MATH_MARKS.sub("", text[best.end : best.end + 100]))
    return f"{best.answer} or {guess[1]}" if guess else best.answer
