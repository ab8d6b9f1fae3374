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
    r"(?:[ckm]m|kg|(?:(?: per)? (?:[^\W\d_α-ω]|[/.-])++){1,3}(?:\^\{?[23]\}?)?|[\u4e00-\u9fff]{1,6})?"
)
# Mathematics that is spelled out: numerals, operations, relations and connectives. None of it is a unit.
_NOTATION = re.compile(
    r"\b(?:hundred|thousand|[mbt]r?illion|dozen|half|halves|third|quarter|fifth|tenth|pi|squared|cubed|root"
    r"|factorial|sqrt|log|ln|exp|sin|cos|tan|minus|negative|or|(?:can)?not|than|least|most)s?\b"
    r"|[百万亿半或不]|千(?![克米瓦])",
    re.I,
)
_FACTOR = re.compile(r"[ /]?(?:[a-fijknp-rt-z](?![^\W\d_]|[.-]\w)|-(?!\w))", re.I)  # As in 5k and 2x.
_IN_BOLD = re.compile(r"[^\d*']*\*\*(?P<bold>[^*]+)(?:\*\*[^\d*']*)?")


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


def bold_number(text: str) -> Fraction | None:
    """The value of a sentence's only number, if that is in bold: `She makes **$18** a day`."""
    sentence = _IN_BOLD.fullmatch(text.replace("'s ", " "))
    return plain_number(sentence["bold"]) if sentence and not _NOTATION.search(text) else None
