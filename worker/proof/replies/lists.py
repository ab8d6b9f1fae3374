"""Fields that list things: the lines of a gap, and the names of lemmas. Both may hold ranges and asides."""

import re
from collections.abc import Sequence

from worker.proof.replies.asides import EXCEPTION, conditional, finds_fault
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import Lemma

MAX_LEMMAS = 100  # In one reply, and so in one range. More is a model caught in a loop.

_TO = r" ?(?:[-‐‑‒–—−~～]{1,3}|\.{2,3}|…|, ?(?:\.{3}|…|\\l?dots) ?,|to|through|thru|bis|à|至|到) ?"
_BRACKETS = re.compile(r"[(（]([^()（）]*)[)）]")

_SPAN = re.compile(
    rf"(?<![\w.^])l?(\d{{1,7}})(?:{_TO}(?:lines? |l)?(\d{{1,7}}|(?:the )?end)|( ?ff| onwards?))?(?!\w|\.\d)",
    re.ASCII,
)
_NAMED_LINES = re.compile(r"\blines? ?((?:\d|[-–—, ]|to\b|and\b){1,80})")
# Numbers that count something other than lines.
_OTHER_NUMBER = re.compile(
    r"\b(?:lemma|step|case|claim|theorem|section|part|equation|eq\.?)s? ?[\d.]{1,9}"
    r"|\$[^$]{0,200}\$|[=<>≤≥] ?\d{1,9}"
)


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", re.sub("[*_`]", "", text))


def line_spans(text: str, last_line: int) -> list[tuple[int, int]]:
    """The places in "5–9, 37", in order. In an aside, a number counts only after the word "line"."""
    text = _OTHER_NUMBER.sub(" ", re.sub(LEMMA_ID, " ", _plain(text)).lower())
    text = re.sub(r"between (?:lines )?(\d{1,7}) and ", r"\1-", text)
    listed = _BRACKETS.sub(" ", text)
    places = " ; ".join((listed if _SPAN.search(listed) else text, *_NAMED_LINES.findall(text)))
    spans = []
    for first, last, onwards in _SPAN.findall(places):
        end = int(last) if last.isdigit() else last_line if last or onwards else int(first)
        spans.append((max(1, min(int(first), end)), min(last_line, max(int(first), end))))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(span for span in spans if span[0] <= span[1]):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


_RANGE = re.compile(
    rf"\b(([A-Z]{{1,3}})(\d{{1,3}})\.)(\d{{1,3}}){_TO}(?:[Ll]emma )?(?:\2?\3\.)?(\d{{1,3}})\b(?!\.\d)"
)


def _spelt_out(text: str) -> str:
    def every(found: re.Match[str]) -> str:
        first, last = int(found[4]), int(found[5])
        numbers = range(first, last + 1) if first < last <= MAX_LEMMAS else ()
        return ", ".join(f"{found[1]}{number}" for number in numbers) or found[0]

    return _RANGE.sub(every, _plain(text))


def lemmas_mentioned(text: str) -> list[str]:
    """Every id in a text, with those inside a range such as "A1.1–A1.4"."""
    return list(dict.fromkeys(re.findall(LEMMA_ID, _spelt_out(text))))


_NAME = re.compile(r"[^\W_]+(?:\.\d+)*")
_SENTENCE = re.compile(r"[;\n；。]|\.\s")
_LABEL = re.compile(r"^ ?(?:\d{1,3}\) |(?:sound|checked|verified|lemmas?|and| ){1,6}:)", re.IGNORECASE)
_ASIDE = re.compile(rf"[:：—]| [-–]{{1,2}} |(?=\b(?:not|minus|without)\b|{EXCEPTION.pattern})", re.IGNORECASE)
_ELSEWHERE = re.compile(r"\b(?:main|final) (?:argument|proof|step|theorem)", re.IGNORECASE)
# All that a list may say beside its names.
_LIST_WORD = re.compile(
    r"lemmas?|lemmata|and|also|only|both|all|each|the|of|them|proofs?|i|have|is|are|was|were|as|stated|fully"
    r"|checked|verified|found|sound|complete|correct|valid|fine|ok|proved|holds?|inclusive|two|three|four"
    r"|und|et|y|e|и|和|与|及|引理",
    re.IGNORECASE,
)


class _Listing:
    """Gathers the names that a list affirms, and those that it says something against."""

    def __init__(self, lemmas: Sequence[Lemma]) -> None:
        self.ids = [lemma.id for lemma in lemmas]
        self.aliases = {lemma.alias: lemma.id for lemma in lemmas if lemma.alias}
        self.affirmed: list[str] = []
        self.denied: set[str] = set()

    def name(self, token: str) -> str | None:
        return token if re.fullmatch(LEMMA_ID, token) else self.aliases.get(token)

    def names(self, text: str) -> list[str]:
        return list(filter(None, map(self.name, _NAME.findall(text))))

    def weigh(self, aside: str, subjects: Sequence[str]) -> None:
        """Denies what an aside faults: the lemmas that it names, and unless it opens with them `subjects`."""
        if not (finds_fault(aside) or aside.lower().startswith("minus")):
            return
        named = self.names(aside)
        self.denied.update(named)
        opening = re.split(LEMMA_ID, aside, maxsplit=1)[0].lower()
        about_others = named and not re.sub(
            r"\b(?:not|for|minus|lemmas?)\b|\W", "", EXCEPTION.sub("", opening)
        )
        if conditional(aside) or not (about_others or (not named and _ELSEWHERE.search(aside))):
            self.denied.update(subjects)

    def read(self, sentence: str, brackets: list[str]) -> list[str]:
        """The sentence's own names. Each NUL in it stands for the next of `brackets`, last first."""
        head, *rest = _ASIDE.split(_LABEL.sub("", sentence), maxsplit=1)
        words = [token for token in _NAME.findall(head) if not self.name(token)]
        plain = all(map(_LIST_WORD.fullmatch, words))
        own = self.names(head) or (self.ids if plain and "all" in map(str.lower, words) else [])
        for piece in sentence.split("\0")[:-1]:
            self.weigh(brackets.pop(), self.names(piece) or own[:MAX_LEMMAS])
        self.weigh("".join(rest).strip(), own)
        if plain:
            self.affirmed += own
        elif finds_fault(head):
            self.denied.update(own)
        return own


def lemmas_affirmed(text: str, lemmas: Sequence[Lemma] = ()) -> tuple[str, ...]:
    """The ids that a list names without reserve. `lemmas` gives a meaning to "all" and to their aliases."""
    text = _spelt_out(text.replace("\0", " "))
    text = re.sub(r"([一-鿿])(?=[A-Z])|(\d)(?=[一-鿿])", r"\1\2 ", text)
    text = re.sub(r"(?m)^ ?\d{1,3}\. ", "", text)  # The numbers of a numbered list.
    listing, brackets = _Listing(lemmas), _BRACKETS.findall(text)[::-1]
    before: list[str] = []
    soured = False  # After "Not checked:", names are no longer those of the list.
    for sentence in _SENTENCE.split(_BRACKETS.sub("\0", text)):
        bare = sentence.replace("\0", "").strip()
        remark = " ".join((bare, *brackets[len(brackets) - sentence.count("\0") :]))
        own = listing.read(sentence, brackets)
        if soured:
            listing.denied.update(own)
        if not own and finds_fault(remark):
            soured = soured or not listing.names(bare)
            if not bare.endswith(":"):
                listing.weigh(remark.strip(), before)
                before = []
        before = own or before
    return tuple(name for name in dict.fromkeys(listing.affirmed) if name not in listing.denied)
