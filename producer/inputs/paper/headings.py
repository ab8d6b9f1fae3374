"""Statements and proofs that are marked only by their look: `## Lemma 2`, `**Proof.**`, `\\textbf{Claim}`."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from producer.inputs.documents import Format
from producer.inputs.paper.blocks import NUMBER, WORD, Block, BlockKind, Span, innermost, kind_of, word_in
from producer.inputs.tex.labels import LABEL

LOOK_AHEAD = 50  # Later blocks among which the end of one is sought.

_HEADING = re.compile(r"^[ ]{0,3}(#{1,6})[ \t]+([^\n]*)", re.MULTILINE)
_PDF_HEADING = re.compile(
    r"^(\d{1,2})(?:\.\d{1,2})?\.? ([A-Z][A-Za-z\d ,'’-]{3,70})$|^(References)$", re.MULTILINE
)
_NAME = rf"(?P<main>(?:main|key|target)[ ])?(?P<word>{WORD})(?![a-z])(?:[ ~]?(?P<number>{NUMBER}))?"
_TITLED = re.compile(
    rf"[\d. *_]*{_NAME}[*_ ]*(?:`?(?P<label>[^\s(`{{]*[:_-][\w:.-]*\w|(?-i:[a-z]\w*$))`?"
    r"|[(\[:.：—–{-].*)?\s*",
    re.IGNORECASE | re.DOTALL,
)
_PARENTHESIS = r"[(（](?:[^()（）\n]|\([^()\n]*\)){0,200}[)）]"
_SHUT = r"(?:\*{1,3}|_{1,2}|\})"
_RUN_IN = re.compile(
    rf"""(?: ^[ \t>]*(?:\\(?:noindent|medskip|smallskip|bigskip|par)\s*)* | (?<=[ ])(?=[*_]{{1,2}}Proof[.:]) )
        (?P<mark> \*{{1,3}} | _{{1,2}} | \\(?:textbf|textit|textsc|emph|underline|paragraph\*?)\{{
                | \{{\\(?:bf|it|em|sc|bfseries|itshape)[ ]* | \\(?=proof) )?
        {_NAME}
        (?P<title> [ ](?:of|sketch|de|du|von)\b (?:[^.:*\n{{}}]|\{{[^{{}}\n]*\}}|[.:](?=\w)){{0,120}}
                 | {_SHUT}?[ ]?{_PARENTHESIS} | :[ ][^*\n{{}}$]{{1,60}}(?={_SHUT}) )?
        (?P<stop> [.:：。]{_SHUT}? | {_SHUT}[.:：]? )?""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_EXPLICIT_LABEL = re.compile(r"\{#([^\s{}]+)[^{}]*\}|" + LABEL.pattern + r"|<a (?:id|name)=\"([^\"]*)\"")
_QED = re.compile(
    r"(?:[∎□■◻▢]|\\(?:qed|endproof|blacksquare|square|Box)\b|\bQ\.?E\.?D\b\.?|证毕)[ $*)\\}]*$", re.MULTILINE
)
_OF = re.compile(r"[ ](?:of|de|du|von)\b")
_STEP = re.compile(r"\W*(?:(?:step|case|part)\b|statement\W*$)", re.IGNORECASE)
# A blank line ends a statement, unless a display, a list or the rest of a sentence follows.
_GOES_ON = r"Then|Moreover|Further(?:more)?|Conversely|Also|If|Here|In (?:particular|addition)|Equality"
_NEW_PARAGRAPH = re.compile(rf"(?<=\S)[ ]*\n[ ]*\n\s*(?=(?!(?:{_GOES_ON})\b)[A-Z])")
_WRAPPED = re.compile(
    r"(?:\b(?:by|of|in|and|from|to|see|using|use|apply|with|proves|prove)|,)[ ]*\n\Z", re.IGNORECASE
)


def markdown_headings(text: str, form: Format) -> Iterator[Block]:
    """The headings of Markdown or of a PDF's text. The `number` of each is its level."""
    for found in (_PDF_HEADING if form is Format.PDF else _HEADING).finditer(text):
        level, title = (1, found[2] or found[3]) if form is Format.PDF else (len(found[1]), found[2].strip())
        yield Block(BlockKind.HEADING, Span(*found.span()), found.end(), number=str(level), title=title)


def _is_heading(text: str, found: re.Match[str], form: Format) -> bool:
    """Whether a match is a heading, and not a sentence or a wrapped line that starts with such a name."""
    goes_on = re.match(r"[ ]+[a-z]|['’,]", text[found.end() : found.end() + 3])
    if found["mark"]:
        stopped = found["stop"] and (not goes_on or re.search("[.:]", found["stop"]))
        return found["mark"] == "\\" or bool(stopped)
    if form is Format.TEX or found["word"][0].islower():
        return False
    if _OF.match(found["title"] or "") and word_in(found["word"]) not in ("proof", "solution"):
        return False  # "Lemma 2 of Smith states:"
    if _WRAPPED.search(text[max(0, found.start() - 12) : found.start()]):
        return False
    return bool(found["stop"]) or (form is Format.PDF and bool(re.match("[ ][A-Z]", text[found.end() :][:2])))


def _run_ins(text: str, body: Span, form: Format) -> Iterator[Block]:
    for found in _RUN_IN.finditer(text, *body):
        if _is_heading(text, found, form) and (word := word_in(found["word"])):
            title = (found["title"] or found["main"] or "").strip("*_: ").removeprefix("}").strip("( )")
            yield Block(kind_of(word), Span(*found.span()), found.end(), word, found["number"] or "", title)


def _as_statement(heading: Block) -> Block | None:
    """The block that a heading opens, if any. `## Proof of Theorem 1` opens none: it may hold lemmas."""
    found = _TITLED.fullmatch(heading.title)
    if found is None or not (word := word_in(found["word"])):
        return None
    rest = heading.title[max(found.end("word"), found.end("number")) :]
    label, number = found["label"] or "", found["number"] or ""
    title = "" if label else _EXPLICIT_LABEL.sub("", rest).strip("*_:.—–- ()[]") or found["main"] or ""
    return Block(kind_of(word), heading.span, heading.body, word, number, title, label)


def _sections(headings: Sequence[Block], limits: Mapping[Block, int]) -> dict[Block, int]:
    """Where each section ends. That of a step or a case ends none but another such."""
    ends = {heading: limits[heading] for heading in headings}
    above: list[Block] = []
    for heading in headings:
        step = _STEP.match(heading.title)
        while above and above[-1].number >= heading.number and (not step or _STEP.match(above[-1].title)):
            last = above.pop()
            ends[last] = min(ends[last], heading.span.start)
        above.append(heading)
    return ends


def _proof_end(text: str, proof: Block, later: Sequence[Block], limit: int, *, headed: bool) -> int:
    """Where a proof ends: at its last end-of-proof sign. A claim on the way, with its proof, stays in it.

    So does a statement that it quotes, if the proof has a heading or its sign is still to come.
    """
    marks, owed = [mark for mark in later if mark.span.start < limit], False
    for mark, following in zip_longest(marks, marks[1:]):
        start, until = mark.span.start, following.span.start if following else limit
        signed = not owed and bool(_QED.search(text[max(0, start - 200) : start].rstrip()[-20:]))
        step = mark.word in ("claim", "fact", "observation") and not re.search(r"[^\d']", mark.label)
        unproved = mark.kind is BlockKind.CLAIM and not (following and following.kind is BlockKind.PROOF)
        quoted = unproved and (headed or bool(_QED.search(text, start, until)))
        inner = (step or quoted) and not signed
        if not (inner or (owed and mark.kind is BlockKind.PROOF)):
            limit = start
            break
        owed = inner
    signs = list(_QED.finditer(text, proof.body, limit))
    return signs[-1].end() if signs else limit


def with_headings(text: str, body: Span, form: Format, marked: Sequence[Block]) -> list[Block]:
    """All blocks in reading order, given the environments and headings. Each heading gets its section."""
    closed = [block for block in marked if block.kind is not BlockKind.HEADING]
    loose = sorted([*set(marked) - set(closed), *_run_ins(text, body, form)], key=lambda block: block.span)
    homes = innermost(((block.span, block) for block in closed), (block.span.start for block in loose))
    limits = {
        block: text.rfind("\\", 0, home.span.end) if home else body.end
        for block in loose
        if (home := homes.get(block.span.start)) is None or home.kind is BlockKind.SOLUTION
    }
    headings = [block for block in limits if block.kind is BlockKind.HEADING]
    sections = _sections(headings, limits)
    blocks = [replace(each, span=Span(each.span.start, end)) for each, end in sections.items()]

    opened = {block: limit for block, limit in limits.items() if block not in sections}
    for heading in headings:
        if statement := _as_statement(heading):
            opened[statement] = sections[heading]
    starts = {block.span.start for block in opened}
    breaks = (each for each in headings if each.span.start not in starts and not _STEP.match(each.title))
    marks = sorted([*closed, *opened, *breaks], key=lambda block: block.span)
    titled = {heading.span.start for heading in headings}
    positions = [mark.span.start for mark in marks]

    taken = 0  # The end of the last proof, whose inner claims are no blocks of their own.
    for block in (mark for mark in marks if mark in opened):
        if block.span.start < taken:
            continue
        later, end = marks[bisect_right(positions, block.span.start) :][:LOOK_AHEAD], opened[block]
        has_heading = block.span.start in titled
        if block.kind is BlockKind.PROOF:
            # Subsections of a proof that has a heading belong to it.
            later = [each for each in later if not has_heading or each not in sections]
            divided = any(each.span.start in titled for each in later if each.span.start < end)
            taken = end = _proof_end(text, block, later, end, headed=has_heading and not divided)
        elif block.kind is not BlockKind.SOLUTION or not has_heading:
            end = min(end, later[0].span.start) if later else end
            if not has_heading and not (later and later[0].word in ("proof", "solution")):
                paragraph = _NEW_PARAGRAPH.search(text, block.body + 1, end)
                end = paragraph.start() if paragraph else end
        span = Span(block.span.start, end).trimmed(text)
        repeated = later and later[0].word == block.word and later[0].span.start < opened[block]
        if span.end > block.body and not (has_heading and repeated and not block.number):
            explicit = _EXPLICIT_LABEL.search(text, span.start, min(span.end, block.body + 40))
            label = explicit[explicit.lastindex or 0] if explicit else block.label
            blocks.append(replace(block, span=span, label=label))
    return sorted([*closed, *blocks], key=lambda each: (each.span.start, each.kind is not BlockKind.HEADING))
