"""Reads the numbers that need no algebra: decimals and simple fractions, as people write them."""

import re
from fractions import Fraction
from functools import lru_cache

from worker.kinds.sweep.extraction import plain_signs, without_text_commands
from worker.kinds.sweep.markers import MAX_ANSWER

_DECORATION = re.compile(r"\\?[$%]|[€£¥₹]|^(?:USD|EUR|GBP|RMB|INR)\b|° ?[CF]?|\\[()!]|\^\{?\\circ\}?|\*\*")
_DECIMAL = r"(?:(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?: \d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?"
_NUMBER = re.compile(
    rf"(?:(?P<sign>[-+]) ?)?(?:(?P<whole>\d+) (?=\d+/\d))?"
    rf"(?:(?P<top>{_DECIMAL})(?: ?/ ?(?P<bottom>\d+))?|\\[dt]?frac\{{(?P<over>\d+)\}}\{{(?P<under>\d+)\}})"
)
# Up to three words, "per" aside. More are a sentence, which may say anything of the number.
_UNIT = re.compile(
    r"(?:[ckm]m|kg|(?:(?: per)? (?>(?:[^\W\d_α-ω]|[/.-])+)){1,3}(?:\^\{?[23]\}?)?|[\u4e00-\u9fff]{1,6})?"
)
# Mathematics that is spelled out: numerals, operations, relations and connectives. None of it is a unit.
_NOTATION = re.compile(
    r"\b(?:hundred|thousand|[mbt]r?illion|dozen|half|halves|third|quarter|fifth|tenth|pi|squared|cubed|root"
    r"|factorial|sqrt|log|ln|exp|sin|cos|tan|minus|negative|or|(?:can)?not|than|least|most)s?\b"
    r"|n't|[百万亿半或不]|千(?![克米瓦])",
    re.I,
)
_FACTOR = re.compile(
    r"(?! a [a-z]{2})[ /]?(?:[a-fijknp-rt-z](?![^\W\d_]|[.-]\w)|-(?!\w))", re.I
)  # As in 5k and 2x.
_WORDS = re.compile(r"(?:[^\W\d_α-ω]|[ ,.:;'’\"()/≈-])*")
_CONVERSION = re.compile(r" \(\$?\d[^()]*\)$")  # As in `120 minutes (2 hours)`.
_JOINED = re.compile(r"[A-Za-z/]$")  # As in x/2, COVID-19 and `Janet - 18`, where the sign is a dash.
# A value, and then a clause of at least four words. Without a comma it opens with three that are not numbers.
_WITH_CLAUSE = re.compile(r"(\S*\d[^\s,;]*)(?:[,;] [a-z]{2,}(?: \S+){3,}|(?: [a-z]{2,},?){3} [^=]+)")
_SECOND_VALUE = re.compile(
    r"\band \$?\d|[,;] .*\d[*$]*$"
)  # The clause adds one, or ends in one after a comma.


def _bare(text: str) -> str:
    text = _DECORATION.sub("", without_text_commands(plain_signs(text[: MAX_ANSWER + 1])))
    return " ".join(re.sub(r"\\[,; ]|~", " ", text).replace("{,}", ",").split())


def _value(number: re.Match[str]) -> Fraction | None:
    if not (denominator := int(number["bottom"] or number["under"] or 1)):
        return None
    numerator = Fraction(re.sub("[, ]", "", number["top"] or number["over"]))
    size = int(number["whole"] or 0) + numerator / denominator
    return -size if number["sign"] == "-" else size


@lru_cache(maxsize=4096)  # Keys and votes come up again and again.
def plain_number(text: str) -> Fraction | None:
    """The value of a text that is one number, whatever currency, percent sign or unit it carries."""
    if text.isascii() and text.isdigit() and len(text) <= MAX_ANSWER:
        return Fraction(int(text))
    text = _bare(text)
    if not (number := _NUMBER.match(text)):
        return None
    unit = text[number.end() :]
    if _NOTATION.search(unit) or _FACTOR.match(unit) or not _UNIT.fullmatch(unit):
        return None
    return _value(number)


def only_number(text: str) -> Fraction | None:
    """The value of the only number in a phrase such as `She makes $18 a day`."""
    text = _bare(text)
    if _NOTATION.search(text) or not (number := _NUMBER.search(text := _CONVERSION.sub("", text))):
        return None
    before, after = text[: number.start()], text[number.end() :]
    joined = _JOINED.search(before.rstrip() if number[0].startswith("- ") else before)
    return None if joined or _FACTOR.match(after) or not _WORDS.fullmatch(before + after) else _value(number)


def without_clause(text: str) -> str:
    """The value that opens a sentence such as `18 because she sells 9`. Any other text stays as it is."""
    found = _WITH_CLAUSE.fullmatch(text)
    return found[1] if found and not (_NOTATION.search(text) or _SECOND_VALUE.search(text)) else text
