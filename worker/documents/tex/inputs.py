"""One text from a LaTeX file and the files that it inputs, without what LaTeX would not print."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush

from models.errors import UserError
from worker.documents.origins import Origin
from worker.documents.projects import Project, is_hidden, suffix
from worker.documents.spans import MarkupError, Span
from worker.documents.tex.calls import MAX_CALL_DEPTH, Stretch, Wrappers
from worker.documents.tex.definitions import DEFINERS, Definition, definition_at
from worker.documents.tex.encodings import declared_encoding, decode_tex
from worker.documents.tex.kept import Kept
from worker.documents.tex.parsing import COMMENT, Tex, Token
from worker.documents.tex.unprinted import Unprinted

MAX_DEPTH = 10  # Papers nest two or three deep.
MAX_INPUTS = 1000  # Empty files that input each other many times would slip under the size limit.
MAX_CALLS = 10_000  # Of the author's macros for inputs.

_SUBFILES = ("subfile", "subfileinclude")
_INPUTS = ("input", "include", "InputIfFileExists", *_SUBFILES)
_IMPORTS = tuple(sub + name for sub in ("", "sub") for name in ("import", "inputfrom", "includefrom"))
_PAGES = ("includepdf", "includepdfmerge")
_LISTINGS = ("lstinputlisting", "verbatiminput", "VerbatimInput", "inputminted")
_RANGED = re.compile(r"\b(?:firstline|lastline|linerange)\w*\s*=")  # The rest of such a file is not printed.
_PACKAGES = {"usepackage": ".sty", "RequirePackage": ".sty", "documentclass": ".cls"}
_GROUPS = {"begin": 1, "begingroup": 1, "bgroup": 1, "end": -1, "endgroup": -1, "egroup": -1}
_BARE = re.compile(r"[ \t]+([\w./-]+)")
_PERCENT = re.compile(r"\s*(?:`\\?%|37)\s*=?\s*(\d+)")
# What papers input from the TeX distribution.
_DISTRIBUTED = re.compile(
    r"(?:xy\w*|epsf\w*|psfig|amssym|amstex|(?:pre|post)?pictex|glyphtounicode|diagrams?|diagxy|tikz|pstricks"
    r"|pst-\w+|colordvi|binhex|insbox|miniltx|eplain|harvmac|labelfig|rotate|youngtab|pdfcolor)(?:\.tex)?"
    r"|[\w-]+\.(?:def|sty|fd|cfg|clo|code\.tex)",
    re.IGNORECASE,
)
_DRAWINGS = (".pdf_tex", ".pdf_t", ".pdftex_t", ".pstex_t", ".eps_tex", ".pspdftex", ".pgf", ".eepic")


def document_edges(tex: Tex) -> tuple[Span | None, Span | None]:
    r"""The first `\begin{document}` and the last `\end{document}` outside any braces."""
    edges: dict[str, list[Span]] = {"begin": [], "end": []}
    for token in (each for each in tex.tokens if each.name in edges and not each.depth):
        name, end = tex.named(token)
        edges[token.name] += [Span(token.start, end)] if name == "document" else []
    return next(iter(edges["begin"]), None), next(reversed(edges["end"]), None)


@dataclass
class _File:
    """A file that is being read."""

    names: tuple[str, ...]  # Of the files that led to it, and last its own.
    shown: str
    folder: str  # In which its inputs are sought.
    tex: Tex
    in_braces: bool
    stop: int
    position: int = 0  # All before it is written or left out.
    line: int = 1
    defined_until: int = 0  # The end of the latest definition.
    drops: list[Span] = field(default_factory=list)  # A heap of what is still to be left out.


@dataclass
class Expansion:
    """A paper's text, built up file by file."""

    project: Project
    main: str
    max_bytes: int
    packages: bool  # The `.sty` files beside the main one count as inputs too.
    sources: dict[str, bytes] = field(default_factory=dict)  # By the name that is shown.
    warnings: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    _unprinted: Unprinted = field(default_factory=Unprinted)
    _readers: Wrappers = field(default_factory=lambda: Wrappers((*_INPUTS, *_IMPORTS, *_PAGES, *_LISTINGS)))
    _macros: dict[str, Definition] = field(default_factory=dict)
    _verbatim: set[str] = field(default_factory=set)
    _loaded: set[str] = field(default_factory=set)
    _encoding: str | None = None
    _files: int = 0
    _bytes: int = 0
    _calls: int = 0
    _conditionals: int = 0  # That are open, and of which we cannot tell the branch.
    _groups: int = 0
    _percent_is_text: bool = False
    _fences: set[str] = field(default_factory=set)  # Characters between which all is verbatim.
    _in_preamble: bool = False
    _has_begun: bool = False
    _ended: bool = False

    def text(self) -> tuple[str, list[Origin]]:
        """The text, and the origin of each of its lines."""
        self._kept = Kept((self.project.shown(self.main), 1))
        self._expand((self.main,), posixpath.dirname(self.main), in_braces=False)
        return self._kept.finished()

    def _count(self, size: int, *, files: int = 0, calls: int = 0) -> None:
        self._bytes, self._files, self._calls = self._bytes + size, self._files + files, self._calls + calls
        if self._bytes > self.max_bytes or self._files > MAX_INPUTS or self._calls > MAX_CALLS:
            raise UserError(
                f"{self.project.shown(self.main)} with its inputs is over the limit of {self.max_bytes:,} "
                f"bytes or {MAX_INPUTS:,} files. Leave some inputs out."
            )

    def _read(self, name: str) -> str:
        data = self.sources[self.project.shown(name)] = self.project.read(name, self.max_bytes)
        self._count(len(data), files=1)
        self._encoding = declared_encoding(data) or self._encoding
        return decode_tex(data, f"The {self.project.what} {self.project.shown(name)}", self._encoding)

    def _locate(self, given: str, folder: str, source: str) -> str | None:
        """The file that an input names, in the imported folder or the main file's. None is passed over."""
        project, bases = self.project, (folder, posixpath.dirname(self.main))
        tried = (posixpath.join(base, given + end) for base in bases for end in (".tex", ""))
        if suffix(given) in _DRAWINGS:
            return None
        if name := next(filter(project.has, map(posixpath.normpath, tried)), None):
            if (real := project.real_name(name)) is None:
                raise UserError(f"{source} inputs {given}, which is outside {project.title}. Copy it there.")
            if is_hidden(real):
                raise UserError(f"{source} inputs {given}, which is a hidden file. Rename it.")
            return real
        if _DISTRIBUTED.fullmatch(given):
            return None
        missing = f"{source} inputs {given}, which is not in {project.title}"
        if not self._in_preamble:
            raise UserError(f"{missing}. Add it, or drop that line.")
        self.warnings.append(f"{missing}. It is taken for one of TeX's own, so its macros are unknown.")
        return None

    def _advance(self, file: _File, position: int, *, keep: bool) -> None:
        if (position := min(position, file.stop)) >= file.position:
            text = file.tex.text[file.position : position]
            if keep:
                self._kept.write(text, file.shown, file.line)
            else:
                self._kept.cut()
            file.position, file.line = position, file.line + text.count("\n")

    def _drop_until(self, file: _File, position: int) -> None:
        while file.drops and file.drops[0].start <= position:
            span = heappop(file.drops)
            self._advance(file, span.start, keep=True)
            self._advance(file, span.end, keep=False)

    def _keep_until(self, file: _File, position: int) -> None:
        for token in file.tex.within(file.position, position):
            if token.name == COMMENT and self._is_comment(file.tex, token):
                heappush(file.drops, Span(token.start, token.end))
        self._drop_until(file, position)
        self._advance(file, position, keep=True)

    def _insert(self, file: _File, token: Token, name: str, folder: str) -> None:
        self._kept.cut()
        self._expand((*file.names, name), folder, in_braces=file.in_braces or token.depth > 0)
        self._kept.cut()

    def _list(self, file: _File, given: str, end: int) -> bool:
        """Puts a listed file after the command that ends at `end`, as verbatim text, if it may be read."""
        if not self.project.offers(name := posixpath.normpath(given)):
            return False
        if "\\end{verbatim}" in (text := self._read(name)):
            return False
        self._keep_until(file, end)
        self._kept.write("\\begin{verbatim}", file.shown, file.line)
        self._kept.write(text.removesuffix("\n"), self.project.shown(name), 1)
        self._kept.write("\\end{verbatim}", file.shown, file.line)
        return True

    def _load(self, file: _File, token: Token) -> None:
        """Reads the paper's own packages. One that stays out of the text may still change what is printed."""
        (_, names, _), end = file.tex.arguments(token.end, "[{[")
        for each in names.split(","):
            name = posixpath.join(posixpath.dirname(self.main), each.strip() + _PACKAGES[token.name])
            if name in self._loaded or not self.project.offers(name):
                continue
            self._loaded.add(name)
            if self.packages and suffix(name) == ".sty":
                self._keep_until(file, end)
                self._insert(file, token, name, file.folder)
            else:
                tex = Tex(self.project.read(name, self.max_bytes).decode(errors="replace"), comments=True)
                self._unprinted.doubt(tex, tex.tokens)

    def _spelled(self, given: str) -> str:
        """A file's name, with the macros that stand for a part of it put in."""

        def value(command: re.Match[str]) -> str:
            return self._macros[command[1]].body if command[1] in self._macros else command[0]

        return re.sub(r"\\([a-zA-Z]+)(?:\{\}| *)", value, given[:1000]).strip().strip('"')

    def _wanted(self, file: _File, stretch: Stretch, token: Token) -> Iterator[tuple[int, str | None, str]]:
        """For each input that a command makes: where the command ends, the file, and its inputs' folder."""
        tex, name, folder = stretch.tex, token.name, file.folder
        if name in _PAGES or name in _LISTINGS:
            (_, options, *_, given), end = tex.arguments(
                token.end, "*[{{" if name == "inputminted" else "*[{"
            )
            whole = name in _LISTINGS and not stretch.depth and not _RANGED.search(options)
            if not (whole and self._list(file, posixpath.join(folder, self._spelled(given)), end)):
                unseen = self.unread if name in _PAGES else self.warnings  # A listing is like a figure.
                unseen.append(f"{file.shown} prints {given} with \\{name}, and no model sees that.")
        elif name in _INPUTS or name in _IMPORTS:
            (_, *place, given), end = tex.arguments(token.end, "*{{" if name in _IMPORTS else "*{")
            if not given and name == "input" and (bare := _BARE.match(tex.text, token.end)):
                given, end = bare[1], bare.end()
            if place:
                base = folder if name.startswith("sub") else posixpath.dirname(self.main)
                folder = posixpath.join(base, self._spelled(place[0]))
            try:
                found = self._locate(self._spelled(given), folder, file.shown) if given else None
            except UserError:
                if name != "InputIfFileExists":
                    raise
                found = None
            if not given and not self._in_preamble:
                self.unread.append(f"{file.shown} has an \\{name} whose file only TeX could name.")
            yield end, found, posixpath.dirname(found) if found and name in _SUBFILES else folder
        elif (macro := self._macros.get(name)) and stretch.depth < MAX_CALL_DEPTH:
            body = "".join(macro.groups[-2:]) if macro.is_environment else macro.body
            inner, end = stretch.called(macro, body, token.start, token.end)
            self._count(len(body), calls=1)
            for each in inner.tex.tokens:
                if each.name in self._readers.leading:
                    yield from ((end, *wanted[1:]) for wanted in self._wanted(file, inner, each))

    def _input(self, file: _File, token: Token) -> None:
        direct = token.name in _INPUTS or token.name in _IMPORTS
        for end, name, folder in self._wanted(file, Stretch(file.tex), token):
            if name:
                self._keep_until(file, token.start if direct else end)
                self._advance(file, end, keep=False)
                self._insert(file, token, name, folder)

    def _define(self, file: _File, definition: Definition, *, sure: bool) -> None:
        self._unprinted.define(definition, sure=sure)
        self._unprinted.doubt(file.tex, file.tex.within(definition.span.start + 1, definition.span.end))
        self._macros[definition.name.removeprefix("\\")] = definition
        self._readers.learn(definition)
        file.defined_until = definition.span.end

    def _obey(self, file: _File, index: int) -> None:
        tex, token = file.tex, file.tex.tokens[index]
        name, certain = token.name, not (token.depth or file.in_braces or self._conditionals)
        if token.depth:  # It may be kept for later, as by \AtBeginDocument.
            self._unprinted.doubt(tex, [token])
        if name in DEFINERS and (definition := definition_at(tex, token)):
            self._define(file, definition, sure=certain and not self._groups)
        elif drops := self._unprinted.dropped(tex, index):
            for span in drops:
                heappush(file.drops, span)
        elif name in _GROUPS:
            environment, end = tex.named(token) if name in ("begin", "end") else ("", 0)
            if name == "begin" and environment in self._macros and environment in self._readers.leading:
                self._input(file, token._replace(name=environment, end=end))
            if environment != "document":
                self._groups = max(0, self._groups + _GROUPS[name])
            elif name == "begin":
                self._in_preamble, self._has_begun, self._groups = False, True, 0
            elif certain:
                self._ended, file.stop = True, end + tex.text.startswith("\n", end)
        elif name == "endinput" and certain:  # TeX still reads the rest of the line.
            heappush(file.drops, Span(token.start, token.end))
            file.stop = min(file.stop, tex.text.find("\n", token.end) % (len(tex.text) + 1))
        elif name == "fi":
            self._conditionals = max(0, self._conditionals - 1)
        elif name.startswith("if") and self._unprinted.is_conditional(name) is not False:
            self._conditionals += index == 0 or tex.tokens[index - 1].name != "newif"
        elif name in self._readers.leading:
            self._input(file, token)
        elif name in ("MakeShortVerb", "DefineShortVerb", "lstMakeShortInline"):
            self._fences.add(tex.arguments(token.end, "*[.")[0][2][-1:] or "|")
        elif name == "catcode" and (code := _PERCENT.match(tex.text, token.end)):
            self._percent_is_text = code[1] != "14"
        else:
            self._unprinted.obey(tex, token, sure=certain and not self._groups)
            if name in _PACKAGES:
                self._in_preamble |= name == "documentclass" and len(file.names) > 1
                self._load(file, token)

    def _is_comment(self, tex: Tex, token: Token) -> bool:
        before = tex.text[tex.text.rfind("\n", 0, token.start) + 1 : token.start]
        return not self._percent_is_text and not any(fence in before for fence in self._fences)

    def _walk(self, file: _File) -> None:
        begin, end = document_edges(file.tex)
        if len(file.names) == 1:
            self._in_preamble = begin is not None
        elif begin and end and self._has_begun:  # A subfile or a figure, with a preamble of its own.
            self._unprinted.doubt(file.tex, file.tex.within(0, begin.start))
            self._advance(file, begin.end, keep=False)
            file.stop = end.start
        for index, token in enumerate(file.tex.tokens):
            self._drop_until(file, token.start)
            if token.start >= file.stop or self._ended:
                break
            if token.start < file.position:
                continue
            if token.name == COMMENT:
                if self._is_comment(file.tex, token):
                    heappush(file.drops, Span(token.start, token.end))
            elif token.start >= file.defined_until:
                self._obey(file, index)
                if self._ended and not file.tex.text.startswith("\\end", token.start):
                    return  # The document has ended in an input.
        self._drop_until(file, file.stop)
        self._advance(file, file.stop, keep=True)

    def _expand(self, names: tuple[str, ...], folder: str, *, in_braces: bool) -> None:
        *parents, name = names
        shown = self.project.shown(name)
        if name in parents:
            raise UserError(f"{shown} inputs itself, by way of {parents[-1]}. Break the cycle.")
        if len(parents) > MAX_DEPTH:
            raise UserError(
                f"{self.project.shown(self.main)} nests inputs more than {MAX_DEPTH} deep. Flatten it."
            )
        text = self._read(name)
        stop = len(text.removesuffix("\n") if parents else text)
        try:
            tex = Tex(text, comments=True, verbatim=self._verbatim, strict=True)
            self._walk(_File(names, shown, folder, tex, in_braces, stop))
        except MarkupError as error:
            line = text.count("\n", 0, error.position) + 1
            raise UserError(f"{shown}:{line}: {error}") from None
