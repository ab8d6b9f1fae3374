"""One statement of a paper as a problem, with as much of the paper as a model has room for."""

from producer.inputs.documents import Reading
from producer.inputs.paper.outline import outline_of, wordings
from worker.documents.documents import Document
from worker.proof.outline.lookup import find_statement
from worker.proof.outline.records import Lines
from worker.proof.posed import posed

AROUND = 200  # Lines before and after a statement, if not even its own section fits.


def posing(document: Document, label: str) -> Reading:
    outline = outline_of(document)
    target = find_statement(outline, label, document.name)
    statement, (first, last) = wordings(document)[target], target.statement[0]

    def in_part(room: int) -> Reading:
        """The macros and the statement's chapter, or else the largest section around it that fits."""
        lines, macros = document.text.split("\n"), "\n".join(outline.macros.values())
        choices: list[Lines] = [
            each.lines for each in outline.sections if each.lines[0] <= first <= each.lines[1]
        ]
        choices.append((max(outline.body[0], first - AROUND), min(outline.body[1], last + AROUND)))
        for start, end in choices:
            text = posed(
                document.framed("\n".join([macros, "", *lines[start - 1 : end]])), statement, whole=False
            )
            if len(text.encode()) <= room:
                break
        shown = ", ".join(map(str, document.origins.places((start, end))[:3]))
        warning = f"{document.name} is too long for the models. They get {shown}, and can look up the rest."
        return Reading(text, (*document.warnings, warning), book=document)

    return Reading(posed(document.framed(document.text), statement, whole=True), document.warnings, in_part)
