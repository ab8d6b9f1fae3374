"""Finds the final answer in a reply, and reads it if it is a plain number."""

import re
from fractions import Fraction

MAX_ANSWER = 1000  # Characters. Nothing longer is an answer, and the limit keeps every pattern here quick.
SEARCHED = 20_000  # Only so much of a reply's end is searched.

_BOX = re.compile(r"\\(?:boxed|fbox)\s*")
# Markdown uses four hashes too, in headings such as `#### Step 2` and `#### 2. Add them`.
_HASHES = re.compile(r"(?<!#)####(?!#)(?![ *]{0,4}(?:step\b|\d+\.[ *]+[a-z]))", re.I)
_PHRASE = re.compile(
    r"\banswer\*{0,2} ?(?:is\b:?|[:：=]|$)(?:\*\*(?=\s))?|答案(?:[是为][:：]?|[:：])", re.I | re.M
)
_WORDS_ONLY = re.compile(r"\D{4,}")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_SENTENCE_END = re.compile(r"\.\**\s+(?=[A-Z])|[,;]\s+(?=(?:because|since|as|which|so)\b)|。")
_WRAPPERS = (("**", "**"), ("*", "*"), ("`", "`"), ("$", "$"), (r"\(", r"\)"), (r"\[", r"\]"), ("<", ">"))
_SIGNS = str.maketrans("−–０１２３４５６７８９\u00a0\u202f\u2009", "--0123456789   ")

_DECORATION = re.compile(r"\\?[$%]|[€£¥°]|\\[()!]|\^\{?\\circ\}?|\*\*")
_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")
_UNSIGNED = r"(?:(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,2}(?: \d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d\d?)?"
_NUMBER = re.compile(
    rf"([-+]?) *(?:({_UNSIGNED})(?: */ *(\d+))?|\\[dt]?frac\{{(\d+)\}}\{{(\d+)\}})"
    r"( +(?:[^\W\d_]|[ /.'()-])+(?:\^\{?[23]\}?)?| *[\u4e00-\u9fff]+)?",
    re.UNICODE,
)
# Words after a number that change its value, or withdraw it.
_NOT_UNITS = re.compile(
    r"\b(?:hundred|thousand|[mbt]r?illion|dozen|half|halves|third|quarter|fifth|tenth|pi|squared|cubed"
    r"|factorial|or|not)s?\b|^\s*[a-fijknp-rt-zπ-](?![^\W\d_])|[百千万亿]",
    re.I,
)


def final_text(reply: str) -> str:
    """The reply without the thinking that some servers leave in it."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def tidy(text: str) -> str:
    """Without the emphasis, math delimiters and full stop around it."""
    while True:
        before = text = text.strip()
        text = text.removesuffix(".")
        for opening, closing in _WRAPPERS:
            if len(text) > len(opening + closing) and text.startswith(opening) and text.endswith(closing):
                text = text[len(opening) : -len(closing)]
        if text == before:
            return text


def _last(pattern: re.Pattern[str], text: str) -> int:
    """Where the last match ends, or 0."""
    return max((match.end() for match in pattern.finditer(text)), default=0)


def _boxed(rest: str) -> str:
    if not rest.startswith("{"):
        return re.split(r"[$\s]", rest, maxsplit=1)[0]
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return rest[1 : brace.start()]
    return ""


def _first_line(rest: str) -> str:
    line = next((line for line in rest.splitlines() if line.strip(" \t*:`$\\[]")), "")
    return _SENTENCE_END.split(line[: MAX_ANSWER + 1], maxsplit=1)[0]


def extract(reply: str) -> str | None:
    """The last `\\boxed{}` or `####`; else what follows "answer is"; else the last line, or its bold part.

    A number that merely appears in the text is never taken for the answer.
    """
    text = final_text(reply)[-SEARCHED:].translate(_SIGNS)
    box, hashes, phrase = (_last(marker, text) for marker in (_BOX, _HASHES, _PHRASE))
    line, _, below = text[hashes:].partition("\n")
    # `#### Conclusion` above more text is a heading, and `#### The answer is 5` has a nearer marker.
    heading = below and (box or phrase > hashes) and _WORDS_ONLY.fullmatch(line.strip(" *:"))
    if heading:
        hashes = 0
    elif hashes and hashes < phrase <= hashes + len(line):
        hashes = phrase
    if box > hashes:
        answer = _boxed(text[box:])
    elif hashes or phrase:
        answer = _first_line(text[hashes or phrase :])
    else:
        line = text.rpartition("\n")[2]
        bold = _BOLD.findall(line)
        answer = bold[0] if len(bold) == 1 else line
    return tidy(answer) or None if len(answer) <= MAX_ANSWER else None


def without_text_commands(text: str) -> str:
    return _TEXT.sub(r" \1", text).strip()


def plain_number(text: str) -> Fraction | None:
    """The value of a decimal or a simple fraction, whatever currency, percent sign or unit it carries."""
    text = _DECORATION.sub("", without_text_commands(text[: MAX_ANSWER + 1].translate(_SIGNS)))
    match = _NUMBER.fullmatch(re.sub(r"\\[,; ]|~", " ", text).replace("{,}", ",").strip())
    if not match or _NOT_UNITS.search(match[6] or ""):
        return None
    sign, number, divisor, top, bottom, _ = match.groups()
    denominator = int(divisor or bottom or 1)
    return Fraction(sign + re.sub("[, ]", "", number or top)) / denominator if denominator else None
