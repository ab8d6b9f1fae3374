"""The parts of a letter in their order, with all of its own wording."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from producer.kinds.audit.paper.letter import quoting
from producer.kinds.audit.paper.letter.reading import Reader
from producer.kinds.audit.paper.letter.records import Letter, Point

HEADING = "Referee's report"
SIMULATED = "SIMULATED: this report is made of scripted replies, and says nothing about the paper."


class Style(Enum):
    """What a part is. Each but `TEXT` is one line."""

    TITLE = auto()
    SECTION = auto()
    POINT = auto()
    QUOTATION = auto()
    LEAD = auto()  # It announces the text that follows.
    TEXT = auto()


Part = tuple[Style, str]  # Its text is Markdown that nobody has vouched for.


def _points(points: Sequence[Point], first: int, read: Reader) -> Iterator[Part]:
    for number, point in enumerate(points, first):
        yield Style.POINT, f"{number}. {read(point.where)}"
        yield Style.QUOTATION, quoting.quotation(point.quotation, read)
        yield Style.TEXT, read(point.text)
        if point.repair.strip():
            checked = (
                "the repaired text was read afresh and passed" if point.repair_checked else "not checked"
            )
            yield Style.LEAD, f"Suggested repair ({checked})."
            yield Style.TEXT, read(point.repair)


def parts(letter: Letter) -> list[Part]:
    """All that follows the heading. Minor points go on from the numbers of the major ones."""
    read = Reader(letter.macros, letter.printed)
    unchecked = "\n".join(f"- {' '.join(read(each).split())}" for each in letter.unchecked)
    sections: dict[str, list[Part]] = {
        "Summary of the paper": [(Style.TEXT, read(letter.summary))],
        "Recommendation": [(Style.TEXT, read(letter.recommendation))],
        "Major points": list(_points(letter.major, 1, read)) or [(Style.TEXT, "None.")],
        "Minor points": list(_points(letter.minor, len(letter.major) + 1, read)) or [(Style.TEXT, "None.")],
        "What was not checked": [(Style.TEXT, unchecked)],
        "How this report was written": [(Style.TEXT, " ".join(map(read, letter.method)))],
    }
    found = [(Style.TITLE, quoting.title(letter.title, read))]
    for name, body in sections.items():
        if any(text.strip() for _, text in body):
            found += [(Style.SECTION, name), *body]
    return [(style, text) for style, text in found if text.strip()]
