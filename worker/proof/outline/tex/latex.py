"""The outline of a LaTeX paper: one walk through its commands, and through its macros that stand for such."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from worker.documents.spans import Span
from worker.documents.tex.calls import MAX_CALL_DEPTH, Stretch, Wrappers
from worker.documents.tex.definitions import DEFINERS, Definition, definition_at
from worker.documents.tex.inputs import document_edges
from worker.documents.tex.macros import macros_of
from worker.documents.tex.parsing import Tex, Token, plain
from worker.proof.outline.assembling import Outlined, assembled
from worker.proof.outline.heads import close_heads, opened_by, run_ins
from worker.proof.outline.marks import Block, Kind, Marks, Pointer
from worker.proof.outline.targets import innermost
from worker.proof.outline.tex.counters import SECTIONS
from worker.proof.outline.tex.declarations import DECLARING, Declarations, Declared, keys_of
from worker.proof.outline.tex.environments import Environments, Frame
from worker.proof.outline.typed import DASH, typed_names
from worker.proof.outline.words import kind_of

CALL_COST = 100  # Characters that a call counts for at least, against the allowance for all calls.

_REFERENCES = (
    *("ref", "eqref", "autoref", "Autoref", "nameref", "pageref", "subref", "thref", "fullref", "zcref"),
    *("cref", "Cref", "labelcref", "namecref", "cpageref", "vref", "Vref", "fref", "zref", "prettyref"),
    *("crefrange", "Crefrange", "hyperref"),
)
_OPENS = re.compile(r"\\begin\s*\{([^{}]*)\}|\\([a-zA-Z@]+)")
_NOTES = re.compile(r"\\(?:label|thanks|footnote)\s*\{(?:[^{}]|\{[^{}]*\})*\}")

Handler = Callable[[Stretch, Token], int | None]  # It returns the end of what it has used up, if anything.


class _Walk:
    def __init__(self, tex: Tex) -> None:
        begin, end = document_edges(tex)
        start = begin.end if begin else 0
        self.marks = Marks(Span(start, end.start if end and end.start >= start else len(tex.text)))
        self.definitions: list[Definition] = []  # Those that stand in the text itself.
        self._text, self._allowance = tex.text, 2 * len(tex.text) + 1_000_000
        self._chapters = any(token.name == "chapter" and not token.depth for token in tex.tokens)
        self._declared = Declarations()
        self._counters = self._declared.counters
        self.open = Environments(self.marks, self._counters)
        self._macros: dict[str, Definition] = {}  # Commands have their backslash.
        self._restatable: dict[str, Block] = {}
        self._in_appendix, self._in_main_matter = False, True
        self._handlers: dict[str, Handler] = {
            **dict.fromkeys(DEFINERS, self._define),
            **dict.fromkeys(DECLARING, self._declare),
            **dict.fromkeys(SECTIONS, self._section),
            **dict.fromkeys(_REFERENCES, self._refer),
            **dict.fromkeys(("begin", "end"), self._edge),
            **dict.fromkeys(("label", "tag", "nonumber", "notag", "item", "\\"), self._in_environment),
            "lstinputlisting": self._listing,
            **dict.fromkeys(("appendix", "frontmatter", "mainmatter", "backmatter"), self._divide),
            **dict.fromkeys(("stepcounter", "refstepcounter"), self._step),
            **dict.fromkeys(("title", "abstract", "documentclass", "externaldocument"), self._describe),
            **dict.fromkeys(("usepackage", "mathtoolsset", "setlist"), self._configure),
        }
        self._wrappers = Wrappers(self._handlers.keys() - {"\\", *DEFINERS} | {"proof", "endproof"})
        if not any(token.name == "documentclass" for token in tex.tokens):
            self._counters.adopt_class("", chapters=self._chapters)

    def walk(self, stretch: Stretch) -> None:
        position = 0
        for token in stretch.tex.tokens:
            if token.start >= position:
                position = self._handlers.get(token.name, self._other)(stretch, token) or 0

    def finished(self) -> Marks:
        self.open.close_all(self.marks.body.end)
        self.marks.recounted = {*self._counters.formats, *(("figure", "table") if self._chapters else ())}
        return self.marks

    def _call(self, stretch: Stretch, macro: Definition, body: str, start: int, position: int) -> int | None:
        if stretch.depth >= MAX_CALL_DEPTH or self._allowance < 0:
            return None
        inner, end = stretch.called(macro, body, start, position)
        self._allowance -= max(CALL_COST, len(inner.tex.text))
        self.walk(inner)
        return end

    def _other(self, stretch: Stretch, token: Token) -> int | None:
        name = token.name
        if first := self._restatable.get(name):
            start, end = stretch.place(token.start), stretch.place(stretch.tex.spans(token.end, "*")[1])
            self.marks.blocks.append(replace(first, start=start, body=end, end=end, repeats=first))
        elif name not in self._wrappers.leading:
            return None
        elif macro := self._macros.get(f"\\{name}"):
            return self._call(stretch, macro, macro.body, token.start, token.end)
        elif name == "proof" or name in self._declared.theorems:  # As \begin{NAME} itself calls it.
            self._open(stretch, name, token, token.end)
        elif name.startswith("end"):
            self.open.end(name[3:], stretch.place(token.end))
        return None

    def _define(self, stretch: Stretch, token: Token) -> int | None:
        if (found := definition_at(stretch.tex, token)) is None:
            return None
        name, end = found.name, found.span.end
        self.definitions += [] if stretch.depth else [found]
        if found.definer == "let" and name.startswith("\\c@"):
            self._counters.aliases[name[3:]] = found.body[3:]
        elif name.startswith(("\\theenum", "\\labelenum")):
            self.open.plain_lists = False
        elif name.startswith("\\the") and not found.form and not name.startswith("\\theH"):
            self.open.reformat(name[4:], re.sub(r"\\ref\*?\{([^{}]*)\}", self._number_of, found.body))
        if found.definer == "let" and found.body in self._macros:
            found = replace(self._macros[found.body], name=name)
        elif found.definer == "let" and found.body[1:] in _REFERENCES:
            found = replace(found, groups=(found.body + "{#1}",), form=".")
        self._macros[name] = found
        self._wrappers.learn(found)
        return end

    def _number_of(self, reference: re.Match[str]) -> str:
        return self.marks.printed.get(reference[1], reference[0]).rpartition(" ")[2]

    def _declare(self, stretch: Stretch, token: Token) -> None:
        known = len(self._declared.theorems)
        self._declared.obey(stretch.tex, token)
        for name, _ in zip(
            reversed(self._declared.theorems), range(known, len(self._declared.theorems)), strict=False
        ):
            self._wrappers.add(name)
            self._wrappers.add(f"end{name}")

    def _describe(self, stretch: Stretch, token: Token) -> None:
        (option, given), end = stretch.tex.arguments(token.end, "[{")
        if token.name == "documentclass":
            self._declared.document_class = given
            self._counters.adopt_class(given, chapters=self._chapters)
        elif token.name == "externaldocument":
            self.marks.foreign += (option,) * (option not in self.marks.foreign[:1000])
        elif given:
            self.marks.front.append(Span(stretch.place(token.start), stretch.place(end)))
            if token.name == "title":
                self.marks.title = self.marks.title or plain(_NOTES.sub("", given[:1000]))

    def _configure(self, stretch: Stretch, token: Token) -> None:
        given = " ".join(stretch.tex.arguments(token.end, "[{")[0])
        if re.search(r"\b(?:showonlyrefs|autonum)\b", given):
            self._counters.give_up("equation")
        self.open.plain_lists &= token.name != "setlist" or "label" not in given

    def _step(self, stretch: Stretch, token: Token) -> None:
        self._counters.step(stretch.tex.named(token)[0])
        if token.name == "refstepcounter":
            self.open.frames[-1].printed = ""

    def _start_appendix(self) -> None:
        outermost = "chapter" if self._chapters else "section"
        self._in_appendix, self._counters.formats[outermost] = True, rf"\Alph{{{outermost}}}"
        self._counters.set(outermost, 0)

    def _divide(self, stretch: Stretch, token: Token) -> None:
        if token.name == "appendix":
            self._start_appendix()
        else:
            self._in_main_matter = token.name == "mainmatter"

    def _section(self, stretch: Stretch, token: Token) -> None:
        (star, _, title), end = stretch.tex.spans(token.end, "*[{")
        start, level = stretch.place(token.start), SECTIONS.index(token.name)
        if title is None or start < self.marks.body.start:
            return
        self.open.close_display(start)
        counted = level <= self._counters.value("secnumdepth") and (level or self._in_main_matter)
        number = self._counters.step(token.name) if counted and not star else ""
        self.marks.numbers[start] = number
        word = "Section" if level else "Chapter"
        word = "Appendix" if self._in_appendix and level == (not self._chapters) else word
        name = (
            f"{word} {number}" if number else f"“{plain(_NOTES.sub('', title.of(stretch.tex.text)[:1000]))}”"
        )
        if self.open.frames[-1].block is None:
            self.open.frames[-1].printed = name
        if all(each.block is None or each.block.word == "solution" for each in self.open.frames):
            span = Span(*map(stretch.place, title))
            self.marks.blocks.append(
                Block(Kind.HEADING, start, stretch.place(end), name=name, title=span, level=level + 1)
            )

    def _refer(self, stretch: Stretch, token: Token) -> None:
        form = "*[" if token.name == "hyperref" else "*[{{" if token.name.endswith("range") else "*[{"
        (_, *given), end = stretch.tex.arguments(token.end, form)
        span, pointers = Span(stretch.place(token.start), stretch.place(end)), self.marks.pointers
        for index, keys in enumerate(given[1:] or given):
            for each in keys.split(",") if "cref" in token.name.lower() else [keys]:
                key = each.strip("{} \n")
                dashed = pointers and DASH.fullmatch(self._text, pointers[-1].span.end, span.start)
                if key and "#" not in key:
                    pointers.append(
                        Pointer(
                            span, key, range_from=pointers[-1].key if pointers and (index or dashed) else ""
                        )
                    )

    def _in_environment(self, stretch: Stretch, token: Token) -> None:
        if token.name == "\\":
            self.open.new_row((stretch.depth, token.depth), stretch.place(token.start))
        elif token.name == "item":
            self.open.item(stretch.tex.arguments(token.end, "[")[0][0])
        elif token.name in ("nonumber", "notag"):
            self.open.tag("")
        elif given := stretch.tex.arguments(token.end, "*[{")[0][2]:
            if token.name == "label":
                self.open.label(given, stretch.place(token.start))
            else:
                self.open.tag("" if "\\the" in given or "ref" in given else plain(given))

    def _listing(self, stretch: Stretch, token: Token) -> None:
        if label := keys_of(stretch.tex.arguments(token.end, "[")[0][0]).get("label"):
            self.marks.labels.append((label, stretch.place(token.start)))

    def _wraps(self, macro: Definition) -> bool:
        """Whether an author's environment opens a statement or a proof that is known."""
        names = {environment or command for environment, command in _OPENS.findall(macro.body)}
        return any(name in self._declared.theorems or name in ("proof", "restatable") for name in names)

    def _edge(self, stretch: Stretch, token: Token) -> int | None:
        name, position = stretch.tex.named(token)
        if name in ("", "document"):
            return None
        macro = self._macros.get(name)
        unfolds = macro and name not in self._declared.theorems and name in self._wrappers.leading
        if not (macro and unfolds and (self._wraps(macro) or not self._declared.meaning(name, macro))):
            if token.name == "begin":
                self._open(stretch, name, token, position)
            else:
                self.open.end(name, stretch.place(position))
            return None
        if token.name == "begin":
            self.open.begin(Frame(f"{name} itself", stretch.place(token.start)))
            return self._call(stretch, macro, macro.body, token.start, position)
        if macro.definer.endswith("nvironment"):
            self._call(stretch, replace(macro, form=""), macro.groups[-1], token.start, position)
        self.open.end(f"{name} itself", stretch.place(position))
        return None

    def _block(self, meaning: Declared, start: int, body: int, title: Span) -> Block:
        kind = kind_of(meaning.word)
        number = self._counters.step(meaning.counter) if meaning.counter and kind is not Kind.PROOF else ""
        return Block(
            kind, start, body, 0, f"{meaning.title} {number}".strip(), meaning.word, number, title=title
        )

    def _open(self, stretch: Stretch, name: str, token: Token, position: int) -> None:
        tex, macro, kind, command = stretch.tex, self._macros.get(name), name, ""
        spans, end = tex.spans(position, (macro and macro.form) or "[")
        option = spans[0].of(tex.text) if spans[0] else ""
        if name.rstrip("*") == "restatable":
            (kind, command), end = tex.arguments(end, "{{")
        elif name == "appendices":
            self._start_appendix()
        frame = Frame(name, stretch.place(token.start))
        if (meaning := self._declared.meaning(kind, macro)) and frame.start >= self.marks.body.start:
            if meaning.word == "proof" and name != "proof" and not macro:  # As \begin{proofof}{Theorem 1}.
                more, end = tex.spans(end, "{")
                spans += more
            given, body = [each for each in spans if each], stretch.place(end)
            title = (
                Span(stretch.place(given[0].start), stretch.place(given[-1].end))
                if given
                else Span(body, body)
            )
            self.open.close_display(frame.start)
            block = frame.block = self._block(meaning, frame.start, body, title)
            block.sketch = "sketch" in (name + option).lower()
            frame.printed = block.name if block.kind is not Kind.PROOF else ""
            self.marks.blocks.append(block)
            self._restatable |= {command.removeprefix("\\"): block} if command else {}
        self.open.begin(frame, option, (stretch.depth, token.depth))
        if (
            (frame.block or name == "lstlisting")
            and "label" in option
            and (label := keys_of(option).get("label"))
        ):
            self.open.label(label, frame.start)


def _blanked(text: str, spans: list[Span]) -> str:
    """The text with these spans struck out, so that nothing in them looks like a part of the paper."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], re.sub(r"[^\n]", "_", text[start:end])]
            position = end
    return "".join(pieces) + text[position:]


def _by_head(text: str, marks: Marks) -> Iterator[Block]:
    """What a head alone marks, outside any environment: a bold "Lemma 2.", or a section "Proof of ..."."""
    heads = list(run_ins(text, marks.body, bare=False))
    closed = [each for each in marks.blocks if each.end and each.word != "solution"]
    homes = innermost(closed, (each.start for each in heads))
    for head in (each for each in heads if each.start not in homes):
        if label := re.match(r"\s*\\label\{([^{}]*)\}", text[head.body : head.body + 200]):
            head.label, marks.printed[label[1]] = label[1], head.name
        yield head


def marks_of(tex: Tex) -> Marks:
    """What its commands and environments mark, with the numbers that LaTeX gives them."""
    walk = _Walk(tex)
    walk.walk(Stretch(tex))
    return walk.finished()


def outlined(source: str) -> Outlined:
    tex = Tex(source)
    walk = _Walk(tex)
    walk.walk(Stretch(tex))
    marks = walk.finished()
    marks.macros = {name: macro.source for name, macro in macros_of(source, walk.definitions).items()}
    text = _blanked(source, [*tex.literal, *(each.span for each in walk.definitions)])
    blocks = sorted([*marks.blocks, *_by_head(text, marks)], key=lambda each: each.start)
    unclosed = [each for each in blocks if not each.end]
    homes = innermost([each for each in blocks if each.end], (each.start for each in unclosed))
    close_heads(text, blocks, marks.body.end)
    for block in (each for each in unclosed if each.start in homes):
        block.end = min(block.end, homes[block.start].end)
    marks.blocks = []
    for block in blocks:
        marks.blocks.append(block)
        if block.kind is Kind.HEADING and (opened := opened_by(text, block)) and opened.kind is Kind.PROOF:
            marks.blocks.append(replace(opened, end=block.end))
    marks.pointers += typed_names(text, marks.body, {each.title.start for each in marks.blocks})
    return assembled(source, marks)
