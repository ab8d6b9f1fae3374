"""Finds the final answer in a reply."""

import re
import unicodedata

MAX_ANSWER = 1000  # Characters. Nothing longer is an answer, and the limit keeps every pattern here quick.
SEARCHED = 20_000  # Only so much of a reply's end is searched.

_BOX = re.compile(r"\\(?:boxed|fbox)(?!\s*\{\s*\})\s*")
# Markdown uses four hashes too, in headings such as `#### Step 2` and `#### 2. Add them`.
_HASHES = re.compile(r"(?<!#)####(?!#|\s*\Z)(?![ *]{0,4}(?:step\b|\d+\.[ *]+[a-z].*\n))", re.I)
_HEADING = re.compile(r"[ *]*(?:[^\W\d_]{3}|[\u4e00-\u9fff]{2})")
_PHRASE = re.compile(
    r"(?<!this )\b(?:answer|correct option|correct choice)\*{0,2} ?(?:is\b:?|[:=]|$)(?:\*\*(?=\s))?"
    r"|<answer>|答案(?:[是为]:?|:)|答:|故选",
    re.I | re.M,
)
_CONCLUSION = re.compile(r"(?:so|thus|hence|therefore)\b|所以|因此", re.I)
_OPTION_DISCUSSED = re.compile(r"\W*[A-Z][.)] .*\b(?:is|are)\b")  # `C. Oslo is wrong` chooses nothing.
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
# The end of a sentence, a reason that follows, or a closing tag.
_ANSWER_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Mt|Mr|Dr))\.\**\s+(?=[A-Z])|[,;] +(?=(?:as|which|so)\b)|,? (?=because|since)"
    r"|。|,因为|####|</answer>|<\|"
)
_WRAPPERS = (("**", "**"), ("*", "*"), ("`", "`"), ("$", "$"), (r"\(", r"\)"), (r"\[", r"\]"), ("<", ">"))
_FULL_WIDTH = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}
_FRACTIONS = {sign: " " + unicodedata.normalize("NFKC", sign).replace("⁄", "/") for sign in "½⅓⅔¼¾⅛"}
_SIGNS = (
    _FULL_WIDTH
    | str.maketrans("−–￥\u00a0\u202f\u2009\u3000", "--¥    ", "✓✔✅\ufe0f")
    | str.maketrans(_FRACTIONS | {"²": "^2", "³": "^3"})
)
_TEXT = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")


def final_text(reply: str) -> str:
    """The reply without the thinking that some servers leave in it."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def plain_signs(text: str) -> str:
    """Full-width and typographic signs as a keyboard has them. NFKC would make 32 of 3²."""
    return text.translate(_SIGNS)


def without_text_commands(text: str) -> str:
    return _TEXT.sub(r" \1", text).strip()


def tidy(text: str) -> str:
    """Without the emphasis, math delimiters and full stop around it."""
    while True:
        before = text = text.strip()
        text = text.removesuffix(".").removesuffix("。")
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
    return _ANSWER_END.split(line[: MAX_ANSWER + 1], maxsplit=1)[0]


def _marked(text: str) -> str | None:
    """What follows the last marker of an answer. None if there is no marker."""
    box, hashes, phrase = (_last(marker, text) for marker in (_BOX, _HASHES, _PHRASE))
    line, _, below = text[hashes:].partition("\n")
    # `#### Conclusion` above more text is a heading, and `#### The answer is 5` has a nearer marker.
    if below and (box or phrase > hashes) and _HEADING.match(line):
        hashes = 0
    elif hashes and hashes < phrase <= hashes + len(line):
        hashes = phrase
    if box > hashes:
        return _boxed(text[box:])
    return _first_line(text[hashes or phrase :]) if hashes or phrase else None


def extract(reply: str) -> tuple[str | None, bool]:
    """The last `\\boxed{}` or `####`; else what follows "answer is"; else the last line, or its bold part.

    The flag says whether the reply offers it as its answer, or merely ends with it.
    """
    text = plain_signs(final_text(reply)[-SEARCHED:])
    answer, offered = _marked(text), True
    if answer is None:
        line = text.rpartition("\n")[2][: MAX_ANSWER + 1]
        if len(bold := _BOLD.findall(line)) == 1:
            answer = bold[0]
        else:
            answer, offered = "" if _OPTION_DISCUSSED.match(line) else line, bool(_CONCLUSION.match(line))
    return (tidy(answer) or None) if len(answer) <= MAX_ANSWER else None, offered
