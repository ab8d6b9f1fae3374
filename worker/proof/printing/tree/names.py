"""What a document's labels and citations print."""

import re
from dataclasses import dataclass, field

from worker.documents.tex.labels import LABEL
from worker.documents.tex.macros import Macro
from worker.proof.printing.tree.nodes import Kind, Node

REFERENCES = ("ref", "eqref", "autoref", "Autoref", "cref", "Cref", "vref", "Vref", "labelcref", "thref")
CITED = "cited work "  # Before a citation's key, which then counts as a label.

_IN_FORMULA = re.compile(rf"\\({'|'.join(REFERENCES)}|cite)\*?\s*(?:\[([^][]*)\])?\{{([^{{}}]*)\}}")
_NUMBER = re.compile(r"item (.+)|[^“]* (\S*\d\S*|[A-Z]{1,4})|\((.*)\)")


@dataclass
class Names:
    """What a document defines for all that is said about it."""

    macros: dict[str, Macro] = field(default_factory=dict)
    printed: dict[str, str] = field(default_factory=dict)  # By label, what it names: "Lemma 2.1", "(4)".
    lines: dict[str, int] = field(default_factory=dict)  # By label, where it stands.

    def shown(self, command: str, label: str) -> str:
        """What a reference prints. For a label that is not known, that is the label."""
        if (name := self.printed.get(label)) is None:
            if command == "cite":
                return label.removeprefix(CITED)
            return f"({label})" if command == "eqref" else f"[{label}]"
        if command not in ("ref", "eqref", "labelcref") or not (found := _NUMBER.fullmatch(name)):
            return name
        number = found[found.lastindex or 0]
        return f"({number})" if command == "eqref" or (command, name[0]) == ("labelcref", "(") else number

    def resolve(self, reference: Node) -> None:
        """Fills in a reference, whose text is its command until then."""
        reference.text = self.shown(reference.text, reference.label)
        if "$" in reference.text and reference.label in self.printed:  # As with \tag{$*$}.
            reference.kind, reference.latex = Kind.FORMULA, rf"\text{{{reference.text}}}"

    def in_formula(self, latex: str, *, numbered: bool) -> str:
        """With what is known put in. A label stays to be shown, unless the formula has its numbers."""

        def reference(found: re.Match[str]) -> str:
            command, place, keys = found.groups()
            if command == "cite":
                works = (self.shown(command, CITED + key.strip()) for key in keys.split(","))
                return rf"\text{{[{', '.join(filter(None, (*works, place)))}]}}"
            return rf"\text{{{self.shown(command, keys)}}}" if keys in self.printed else found[0]

        def label(found: re.Match[str]) -> str:
            if found[1] not in self.printed:
                return found[0]
            return "" if numbered else rf"\label{{{self.shown('ref', found[1])}}}"

        return LABEL.sub(label, _IN_FORMULA.sub(reference, latex))
