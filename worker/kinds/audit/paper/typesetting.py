"""Sets a writer's reply in LaTeX. Code writes all the markup, the programs and the bibliography."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from models.frozen import Frozen
from worker.kinds.audit.paper.commission import Commission
from worker.proof.printing.latex import Converter, environment, escaped, listing, printable, whole_file
from worker.proof.printing.markdown import Masked
from worker.proof.replies.sections import Sections

MAIN = "main"  # The label of the main theorem.
STATEMENTS = ("theorem", "proposition", "lemma", "corollary", "definition", "assumption", "remark")
SECTIONS = ("title", "abstract", "section", "text", *STATEMENTS, "proof", "computation")
PARTIAL = "This is a partial result: it does not settle the problem from which it arose."
CONDITIONAL = "The result is conditional: it rests on stated assumptions that have not been confirmed."
MAX_FAULTS = 20

_LAYOUT = r"""\newtheorem{theorem}{Theorem}
\newtheorem{proposition}[theorem]{Proposition}
\newtheorem{lemma}[theorem]{Lemma}
\newtheorem{corollary}[theorem]{Corollary}
\theoremstyle{definition}
\newtheorem{definition}[theorem]{Definition}
\newtheorem{assumption}[theorem]{Assumption}
\newtheorem{remark}[theorem]{Remark}
\newtheorem{computation}[theorem]{Computation}
\setlength{\emergencystretch}{3em}
"""
_FIELD = re.compile(r"(label|name|of|number):[ \t]*(.*)(?:\n|\Z)")
_LABEL = re.compile(r"[A-Za-z][A-Za-z0-9.:-]*")
_POINTER = re.compile(r"( ?)\{\[\}@([^]\n]*)\]")  # "[@label]", once it is escaped.
_COMMAND = re.compile(r"\\[a-zA-Z]+")


class Piece(Frozen):
    kind: str  # One of SECTIONS.
    text: str
    fields: dict[str, str] = {}


def pieces_of(reply: Sections) -> tuple[Piece, ...]:
    def piece(kind: str, body: str) -> Piece:
        fields, body = {}, body.strip()
        while found := _FIELD.match(body):
            fields[found[1]], body = found[2].strip(), body[found.end() :].lstrip()
        return Piece(kind=kind, text=body, fields=fields)

    return tuple(piece(kind, body) for kind, body in reply.found)


@dataclass(frozen=True)
class Typeset:
    source: str
    faults: tuple[str, ...]  # In words for the writer. With any, the source is of no use.


class _Setter:
    def __init__(self, commission: Commission, pieces: tuple[Piece, ...]) -> None:
        self._commission, self._pieces, self._tex = commission, pieces, Converter({}, modest=True)
        self._labels = Counter(label for each in pieces if (label := each.fields.get("label")))
        self._entries = {each.key: each.text for each in commission.entries}
        self._programs = {str(at): each for at, each in enumerate(commission.accepted.computations, 1)}
        self._cited: dict[str, None] = {}
        self._faults: list[str] = []

    def _of_kind(self, kind: str) -> list[Piece]:
        return [each for each in self._pieces if each.kind == kind]

    def _pointer(self, found: re.Match[str]) -> str:
        name, _, place = (each.strip() for each in found[2].partition(","))
        tie = found[1] and "~"
        if name in self._entries:
            self._cited[name] = None
            return rf"{tie}\cite" + (place and f"[{{{place}}}]") + f"{{{name}}}"
        if name not in self._labels or place:
            self._faults.append(f"[@{found[2]}] is neither a label of the paper nor a work on the list.")
        return rf"{tie}\ref{{{name}}}"

    def _set(self, text: str, *, line: bool = False) -> str:
        masked = Masked.of(text)
        self._faults += (
            f"The formula {each.source[:200]} is not plain amsmath that is sure to print."
            for each in masked.formulas
            if printable(each.latex) is None
        )
        self._faults += (f"{each} stands outside a formula." for each in _COMMAND.findall(masked.text))
        if re.search(r"^ *(?:```|~~~)", masked.text, re.MULTILINE):
            self._faults.append("It has a block of code. Only a computation section can show a program.")
        return _POINTER.sub(self._pointer, self._tex.line(text) if line else self._tex.blocks(text)).strip()

    def _computation(self, piece: Piece) -> str:
        if (found := self._programs.get(piece.fields.get("number", ""))) is None:
            return ""
        output = found.run.output if found.run else ""
        printed = f"Its output:\n{listing(output)}" if output.strip() else "It prints nothing."
        return f"\n\nThe program, in Python:\n{listing(found.program)}\n{printed}"

    def _piece(self, piece: Piece) -> str:
        label = piece.fields.get("label", "")
        if piece.kind == "section":
            return rf"\section{{{self._set(piece.text, line=True)}}}" + (label and rf"\label{{{label}}}")
        text = self._set(piece.text)
        if piece.kind == "proof":
            proved = piece.fields.get("of", "")
            kind = next((each.kind for each in self._pieces if each.fields.get("label") == proved), "")
            heading = proved and self._set(f"Proof of {kind.title()} [@{proved}]", line=True)
            return environment("proof", text, heading)
        if piece.kind == "text":
            return text
        text += self._computation(piece) if piece.kind == "computation" else ""
        return environment(piece.kind, text, self._set(piece.fields.get("name", ""), line=True), label)

    def _faults_of_form(self) -> Iterator[str]:
        for kind in ("title", "abstract"):
            if len(found := self._of_kind(kind)) != 1 or not found[0].text:
                yield f"It needs exactly one {kind}."
        if len(self._of_kind("section")) < 2:
            yield "It needs an introduction, and at least one more section."
        if not any(each.fields.get("label") == MAIN for each in self._of_kind("theorem")):
            yield f"It has no theorem with the label {MAIN}."
        for label, count in self._labels.items():
            if count > 1 or label in self._entries or not _LABEL.fullmatch(label):
                yield f"The label {label} is taken, or is not made of letters, digits and hyphens."
        for each in self._pieces:
            if "label" in each.fields and each.kind not in (*STATEMENTS, "section", "computation"):
                yield f"A {each.kind} takes no label."
        numbers = sorted(each.fields.get("number", "") for each in self._of_kind("computation"))
        if numbers != sorted(self._programs):
            yield f"It needs a computation section for each of {len(self._programs)} programs, by number."
        if bool(self._of_kind("assumption")) != bool(self._commission.conditions):
            yield "It must have assumption sections for the unconfirmed results, and for nothing else."

    def typeset(self) -> Typeset:
        commission = self._commission
        title = self._set(" ".join(each.text for each in self._of_kind("title")), line=True)
        abstract = [self._set(each.text) for each in self._of_kind("abstract")]
        abstract += [PARTIAL] * commission.partial + [CONDITIONAL] * bool(commission.conditions)
        parts = [
            f"\\title{{{title}}}\n\\author{{}}\n\\date{{\\small {escaped(commission.notice)}}}\n\\maketitle",
            environment("abstract", "\n".join(abstract)),
            *(self._piece(each) for each in self._pieces if each.kind not in ("title", "abstract")),
        ]
        if self._cited:
            items = (rf"\bibitem{{{key}}} {self._tex.line(self._entries[key])}" for key in self._cited)
            parts.append("\n".join((r"\begin{thebibliography}{99}", *items, r"\end{thebibliography}")))
        self._faults += (
            f"It must cite [@{each.entry}] for {each.result.name}."
            for each in commission.outside
            if each.entry and each.entry not in self._cited
        )
        # Only in what code has copied may a character print as its code point.
        copied = [*self._entries.values()]
        copied += (each.program + (each.run.output if each.run else "") for each in self._programs.values())
        faults = tuple(dict.fromkeys((*self._faults_of_form(), *self._faults)))
        return Typeset(whole_file(_LAYOUT, parts, "".join(copied)), faults[:MAX_FAULTS])


def typeset(commission: Commission, pieces: tuple[Piece, ...]) -> Typeset:
    return _Setter(commission, pieces).typeset()
