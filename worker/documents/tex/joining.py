"""One LaTeX document from several that are printed one after another, such as a paper and its supplement."""

import re
from collections.abc import Collection, Sequence

from worker.documents.origins import Origin
from worker.documents.tex.inputs import document_edges
from worker.documents.tex.labels import LABEL
from worker.documents.tex.parsing import Tex

Traced = tuple[str, Sequence[Origin]]  # A text, and the origin of each of its lines.

# A label, or a command that refers to one: \ref, \cref, \crefrange, \hyperref[...] and authors' own.
_WITH_LABELS = re.compile(
    r"\\(?:label|[a-zA-Z]{0,20}ref[a-zA-Z]{0,20})\*?(?:\s*(?:\[[^][]*\]|\{[^{}]*\})){1,2}"
)
_NAME = re.compile(r"(?<=[{[,])[^][{},\n]+")


def _relabelled(text: str, labels: Collection[str], ending: str) -> str:
    def renamed(name: re.Match[str]) -> str:
        return name[0].strip() + ending if name[0].strip() in labels else name[0]

    return _WITH_LABELS.sub(lambda command: _NAME.sub(renamed, command[0]), text)


def _part(text: str, origins: Sequence[Origin], start: int, stop: int) -> Traced:
    return text[start:stop], origins[text.count("\n", 0, start) : text.count("\n", 0, stop) + 1]


def joined(documents: Sequence[Traced]) -> Traced:
    """All the preambles, and then all the bodies. A label that an earlier document has gets a new ending."""
    preambles, bodies, taken = [], [], set[str]()
    for number, (source, origins) in enumerate(documents, 1):
        labels = {label.strip() for label in LABEL.findall(source)}
        text = _relabelled(source, labels & taken, f"-part{number}")
        taken |= labels
        begin, end = document_edges(Tex(text))
        preambles.append(_part(text, origins, 0, begin.start if begin else 0))
        bodies.append(_part(text, origins, begin.end if begin else 0, end.start if end else len(text)))
    opening, closing = (r"\begin{document}", bodies[0][1][:1]), (r"\end{document}", bodies[-1][1][-1:])
    parts = [*preambles, opening, *bodies, closing]
    return "\n".join(text for text, _ in parts), [origin for _, origins in parts for origin in origins]
