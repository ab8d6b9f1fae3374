r"""Statements and proofs that only their head marks: `## Lemma 2`, `**Lemma 2.**`, `\textbf{Proof.}`."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from worker.documents.spans import Span
from worker.proof.outline.marks import Block, Kind
from worker.proof.outline.words import NUMBER, WORD, kind_of, word_in

_NAME = rf"(?P<name>(?:(?:main|key)[ ])?(?P<word>{WORD}))(?![a-z])(?:[ ~]?(?P<number>{NUMBER}))?"
_OF = r"[ ](?:of|to|sketch|de|du|von)\b"
_HEADING = re.compile(
    rf"[\d. *_]*{_NAME}(?:(?P<of>{_OF}.*)|[*_ ]*"
    r"(?:`?(?P<label>[^\s(`{]*[:_-][\w:.-]*\w|(?<=[ ])(?-i:[a-z]\w*)(?=`))`?|[(\[:.：—–{\\-].*)?)\s*",
    re.IGNORECASE | re.DOTALL,
)
_SHUT = r"(?:\*{1,3}|_{1,2}|\})"
_RUN_IN = re.compile(
    rf"""(?: ^(?>[ \t>]*(?:\\(?:noindent|medskip|smallskip|bigskip|par)\b[ ]*)*)
           | (?<=[ ])(?=[*_]{{1,2}}Proof[.:]) )
        (?P<mark> \*{{1,3}} | _{{1,2}} | \\(?:textbf|textit|textsc|emph|underline|paragraph\*?)\{{
                | \{{\\(?:bf|it|em|sc|bfseries|itshape)[ ]* )?
        {_NAME}
        (?P<title> (?P<of>{_OF}) (?:[^.:*\n{{}}]|\{{[^{{}}\n]{{0,80}}\}}|[.:](?=\w)){{0,120}}
                 | {_SHUT}?[ ]?[(（](?:[^()（）\n]|\([^()\n]{{0,80}}\)){{0,200}}[)）]
                 | :[ ][^*\n{{}}$]{{1,60}}(?={_SHUT}) )?
        (?P<stop> [.:：。]{_SHUT}? | {_SHUT}[.:：]? )?""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_QED = re.compile(
    r"(?:[∎□■◻▢]|\\(?:qed|blacksquare|square|Box)\b|\bQ\.?E\.?D\b\.?|证毕)[ $*)\\}]{0,20}$", re.MULTILINE
)
_PARAGRAPH = re.compile(r"(?<=[.?!*_])[ ]*\n[ ]*\n(?=[A-Z])")  # Not before a display or a list.
_IN_SENTENCE = re.compile(r"(?:\b[a-z]{2,}|\bBy|,)[ ]*\n\Z")
_STEPS = ("claim", "fact", "observation")


def _block(found: re.Match[str], start: int, body: int, title: Span) -> Block:
    word, number = word_in(found["word"]), found["number"] or ""
    name, sketch = f"{found['name'].title()} {number}".strip(), "sketch" in found[0].lower()
    return Block(kind_of(word), start, body, 0, name, word, number, title=title, sketch=sketch)


def opened_by(text: str, heading: Block) -> Block | None:
    """The statement or proof that a heading such as "Lemma 2" or "Proof of Theorem 1" opens."""
    if (found := _HEADING.fullmatch(text, *heading.title)) is None:
        return None
    after = max(found.end("name"), found.end("number"))
    block = _block(found, heading.start, heading.body, Span(after, heading.title.end))
    block.level, block.label = heading.level, found["label"] or ""
    return None if found["of"] and block.kind is not Kind.PROOF else block


def run_ins(text: str, body: Span, *, bare: bool, breaks: Collection[int] = ()) -> Iterator[Block]:
    """The heads at the starts of lines. `bare` ones need no bold. No sentence goes on past the `breaks`."""
    for found in _RUN_IN.finditer(text, *body):
        title = Span(*found.span("title")) if found["title"] else Span(found.end(), found.end())
        block, after = _block(found, found.start(), found.end(), title), text[found.end() : found.end() + 2]
        if found["of"] and block.kind is not Kind.PROOF:
            continue
        if found["mark"]:
            is_head = bool(re.search("[.:：。]", found["stop"] or "")) or (
                bool(found["stop"] or found["title"]) and not re.match(r"[ ][a-z]|['’,]", after)
            )
        else:
            wrapped = _IN_SENTENCE.search(text, max(0, block.start - 30), block.start) and block.number
            is_head = bare and not found["word"][0].islower() and (not wrapped or block.start in breaks)
            is_head = is_head and bool(found["stop"] or (breaks and re.match("[ ][A-Z]", after)))
        if is_head:
            yield block


def close_sections(blocks: Sequence[Block], end: int) -> None:
    """Ends each block that a heading opens at the next heading of its level or above."""
    above: list[Block] = []
    for block in (each for each in blocks if each.level):
        while above and above[-1].level >= block.level:
            above.pop().end = block.start
        block.end = end
        above.append(block)


def _close_proofs(text: str, blocks: Sequence[Block], end: int) -> None:
    """Ends each run-in proof at its sign, or else at the next heading or statement that is no step of it."""
    signs = [found.end() for found in _QED.finditer(text, 0, end)]
    signed = 2 * len(signs) >= sum(each.kind is Kind.PROOF and not each.end for each in blocks)
    proofs: list[tuple[Block, str]] = []  # Those that are open, each with the word of what it follows.
    before: Block | None = None

    def close(position: int, keep: int = 0) -> None:
        while len(proofs) > keep:
            proofs.pop()[0].end = position

    events = [(sign, None) for sign in signs] + [(each.start, each) for each in blocks]
    for position, block in sorted(events, key=lambda event: event[0]):
        if block is None:
            close(position, max(0, len(proofs) - 1))
            continue
        if block.kind is Kind.PROOF and not block.level:
            if before is None or before.kind is Kind.PROOF:
                close(position, max(0, len(proofs) - 1))
            proofs += [] if block.end else [(block, before.word if before else "")]
        elif proofs:
            step = block.word in _STEPS or (signed and (not block.number or block.kind is Kind.REMARK))
            close(position, keep=int(step and not block.level and block.word != proofs[0][1]))
        before = block
    close(end)


def close_heads(text: str, blocks: Sequence[Block], end: int) -> None:
    """Finds the end of each block that has none. The blocks are in reading order."""
    unclosed = {each for each in blocks if not each.end}
    close_sections(blocks, end)
    _close_proofs(text, blocks, end)
    marked = [each for each in blocks if each.kind is not Kind.HEADING]
    for sequence, headed in ((marked, True), (blocks, False)):
        for block, after in zip_longest(sequence, sequence[1:]):
            if (
                block in unclosed
                and block.kind not in (Kind.PROOF, Kind.HEADING)
                and headed == bool(block.level)
            ):
                block.end = min(block.end or end, after.start if after else end)
                if not headed and not (after and after.kind is Kind.PROOF):
                    paragraph = _PARAGRAPH.search(text, block.body + 1, block.end)
                    block.end = paragraph.start() if paragraph else block.end
