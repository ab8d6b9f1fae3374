"""One text from a LaTeX file and the files that it inputs."""

import posixpath
import re
from dataclasses import dataclass, field

from models.errors import UserError
from producer.inputs.origins import Origin
from producer.inputs.projects import Project, is_hidden, suffix
from producer.inputs.tex.encodings import declared_encoding, decode_tex

MAX_DEPTH = 10  # Papers nest two or three deep.
MAX_INPUTS = 1000  # Empty files that input each other many times would slip under the size limit.

# Every branch that can run far also ends at the end of the text, so the scan stays linear.
_TOKEN = re.compile(
    r"""
      \\begin\{(?P<verbatim>verbatim\*?|lstlisting)\} .*? (?:\\end\{(?P=verbatim)\}|\Z)
    | \\verb\*?(?P<fence>[^a-zA-Z\s]) [^\n]*? (?:(?P=fence)|$)
    | \\(?:url|href)\{[^{}\n]*\}
    | (?P<unseen>
          ^[ \t]*%[^\n]*\n? | %[^\n]*
        | \\begin\{comment\} .*? (?:\\end\{comment\}|\Z)
        | ^[ \t]*\\iffalse\b (?:(?!\\else\b|\\if(?!f\b)).)*? \\fi\b
        | ^[ \t]*\\endinput\b .*
      )
    | \\(?:input|include|(?P<subfile>subfile(?:include)?))\s*\{(?P<braced>[^{}#]*)\}
    | \\input[ \t]+(?P<bare>[\w./-]+)
    | \\(?P<sub>sub)?(?:import|inputfrom|includefrom)\*?\s*\{(?P<folder>[^{}#]*)\}\s*\{(?P<file>[^{}#]*)\}
    | \\usepackage\s*(?:\[[^][]*\])?\s*\{(?P<packages>[^{}]*)\}
    | \\(?P<edge>begin|end)\s*\{document\}
    | \\.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# What papers input from the TeX distribution.
_DISTRIBUTED = re.compile(
    r"(?:xy\w*|epsf\w*|psfig|amssym|amstex|(?:pre|post)?pictex|glyphtounicode|diagrams?|diagxy|tikz|pstricks"
    r"|pst-\w+|colordvi|binhex|insbox|miniltx|eplain|harvmac|labelfig|rotate|youngtab|pdfcolor)(?:\.tex)?"
    r"|[\w-]+\.(?:def|sty|fd|cfg|clo|code\.tex)",
    re.IGNORECASE,
)
_DRAWINGS = (".pdf_tex", ".pdf_t", ".pdftex_t", ".pstex_t", ".eps_tex", ".pspdftex", ".pgf")


def _edges(tokens: list[re.Match[str]]) -> tuple[re.Match[str] | None, re.Match[str] | None]:
    edges = {each["edge"]: each for each in reversed(tokens)}
    return edges.get("begin"), edges.get("end")


def document_edges(text: str) -> tuple[re.Match[str] | None, re.Match[str] | None]:
    r"""The first `\begin{document}` and `\end{document}` that TeX would obey."""
    return _edges(list(_TOKEN.finditer(text)))


@dataclass
class Expansion:
    """A paper's text without its comments, built up file by file."""

    project: Project
    main: str
    max_bytes: int
    packages: bool  # The `.sty` files beside the main one count as inputs too.
    origins: list[Origin] = field(default_factory=list)  # One for each line.
    warnings: list[str] = field(default_factory=list)
    encoding: str | None = None
    _pieces: list[str] = field(default_factory=list)
    _files: int = 0
    _bytes: int = 0
    _in_preamble: bool = False

    def text(self) -> str:
        self.origins.append((self.project.shown(self.main), 1))
        self._expand(self.main, posixpath.dirname(self.main), ())
        return "".join(self._pieces)

    def _read(self, name: str) -> str:
        data = self.project.read(name, self.max_bytes)
        self._files, self._bytes = self._files + 1, self._bytes + len(data)
        if self._bytes > self.max_bytes or self._files > MAX_INPUTS:
            raise UserError(
                f"{self.project.shown(self.main)} with its inputs is over the limit of {self.max_bytes:,} "
                f"bytes or {MAX_INPUTS:,} files. Leave some inputs out."
            )
        self.encoding = declared_encoding(data) or self.encoding
        return decode_tex(data, f"The {self.project.what} {self.project.shown(name)}", self.encoding)

    def _write(self, text: str, file: str, line: int) -> None:
        """Adds text and the origins of its lines. A line that files share counts as the last one's."""
        first, *rest = text.split("\n")
        if first.strip():
            self.origins[-1] = (file, line)
        self.origins.extend((file, line + offset) for offset in range(1, len(rest) + 1))
        self._pieces.append(text)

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

    def _inputs(self, token: re.Match[str], folder: str, source: str) -> list[tuple[str, str]]:
        """The files that a token brings in, each with the folder in which its own inputs are sought."""
        home = posixpath.dirname(self.main)
        if token["packages"]:
            styles = (posixpath.join(home, f"{name.strip()}.sty") for name in token["packages"].split(","))
            return [(style, folder) for style in styles if self.packages and self.project.offers(style)]
        if token["file"]:
            folder = posixpath.join(folder if token["sub"] else home, token["folder"].strip())
        given = (token["file"] or token["braced"] or token["bare"] or "").strip().strip('"')
        name = given and self._locate(given, folder, source)
        return [(name, posixpath.dirname(name) if token["subfile"] else folder)] if name else []

    def _expand(self, name: str, folder: str, parents: tuple[str, ...]) -> None:
        shown = self.project.shown(name)
        if name in parents:
            raise UserError(f"{shown} inputs itself, by way of {parents[-1]}. Break the cycle.")
        if len(parents) > MAX_DEPTH:
            raise UserError(
                f"{self.project.shown(self.main)} nests inputs more than {MAX_DEPTH} deep. Flatten it."
            )
        text = self._read(name)
        tokens = list(_TOKEN.finditer(text))
        begin, end = _edges(tokens)
        start, stop = 0, len(text.removesuffix("\n") if parents else text)
        if not parents:
            self._in_preamble = begin is not None
        elif begin and end and not self._in_preamble:  # A subfile or a figure, with a preamble of its own.
            start, stop = begin.end(), end.start()
        line = 1 + text.count("\n", 0, start)
        for token in (each for each in tokens if start <= each.start() < stop):
            if token["edge"]:
                self._in_preamble = False
            if end and token.start() > end.start() and not token["unseen"]:
                continue  # TeX has stopped reading.
            inputs = self._inputs(token, folder, shown)
            if inputs or token["unseen"]:
                self._write(text[start : token.start()], shown, line)
                for each in inputs:
                    self._expand(*each, (*parents, name))
                line, start = line + text.count("\n", start, token.end()), token.end()
        self._write(text[start:stop], shown, line)
