"""The environments that are open at a place in a LaTeX paper, and what a label there would name."""

import re
from dataclasses import dataclass, field

from worker.documents.spans import MarkupError, Span
from worker.documents.tex.parsing import MAX_NESTING
from worker.proof.outline.marks import Block, Kind, Marks
from worker.proof.outline.tex.counters import Counters, styled
from worker.proof.outline.tex.declarations import keys_of

MAX_NESTED = 20  # Statements and proofs.

_DISPLAY = re.compile(r"(?:equation|multline|(?P<rows>align|alignat|flalign|gather|eqnarray))(?P<star>\*)?")
_SHORT_STYLES = {"1": "arabic", "a": "alph", "A": "Alph", "i": "roman", "I": "Roman"}


@dataclass
class Frame:
    """An open environment."""

    name: str
    start: int
    block: Block | None = None
    printed: str = ""  # What a label directly in it names.
    formats: dict[str, str] = field(default_factory=dict)  # Of the counters, as they were outside.
    # Of a display:
    row_depth: tuple[int, int] | None = None  # Of calls and of braces, at which "\\" ends a row.
    numbered: bool = False
    tag: str | None = None  # Of this row. Empty if it has no number.
    labels: list[str] = field(default_factory=list)  # In this row.
    # Of a list, or of subequations:
    item_format: str = ""
    count: int = 0


def _item_format(option: str) -> str:
    r"""The label of a list's items, with `\STYLE*` for the count. Empty if it is not plain to see."""
    if not option:
        return r"\arabic*"
    if short := re.fullmatch(r"(\W?)([1aAiI])(\W?)", option):
        return rf"{short[1]}\{_SHORT_STYLES[short[2]]}*{short[3]}"
    return "" if re.search("start|resume|ref", option) else keys_of(option).get("label", "")


@dataclass
class Environments:
    marks: Marks
    counters: Counters
    frames: list[Frame] = field(default_factory=lambda: [Frame("", 0)])
    plain_lists: bool = True  # Nothing has changed how items are labelled.

    def _display(self) -> Frame | None:
        return next((each for each in self.frames[:-5:-1] if _DISPLAY.fullmatch(each.name)), None)

    def begin(self, frame: Frame, option: str = "", depth: tuple[int, int] = (0, 0)) -> None:
        if len(self.frames) > MAX_NESTING:
            raise MarkupError(frame.start, f"environments nest over {MAX_NESTING} deep. Close some.")
        if frame.block and sum(each.block is not None for each in self.frames) >= MAX_NESTED:
            raise MarkupError(frame.start, f"statements and proofs nest over {MAX_NESTED} deep. Close one.")
        if display := _DISPLAY.fullmatch(frame.name):
            self.close_display(frame.start)
            frame.numbered, frame.row_depth = not display["star"], depth if display["rows"] else None
        elif frame.name == "enumerate":
            outermost = all(each.name != "enumerate" for each in self.frames)
            frame.item_format = _item_format(option) if option or (outermost and self.plain_lists) else ""
        self.frames.append(frame)
        if frame.name == "subequations":
            number = self.counters.step("equation")
            frame.printed, frame.count = number and f"({number})", self.counters.value("equation")
            self.reformat("equation", rf"{number}\alph{{equation}}" if number else r"\unknown")
            self.counters.set("equation", 0)

    def reformat(self, counter: str, form: str) -> None:
        """Changes how a counter is printed, until the environment ends."""
        self.frames[-1].formats.setdefault(counter, self.counters.formats.get(counter, ""))
        self.counters.formats[counter] = form

    def _end_row(self, frame: Frame, end: int) -> None:
        number = self.counters.step("equation") if frame.tag is None and frame.numbered else frame.tag
        self.marks.printed |= dict.fromkeys(frame.labels if number else (), f"({number})")
        self.marks.rows += [(end, number)] if number and frame.tag is None else []
        frame.tag, frame.labels = None, []

    def _pop(self, end: int, *, closed: bool) -> None:
        frame = self.frames.pop()
        self._end_row(frame, end)
        for counter, form in frame.formats.items():
            self.counters.formats[counter] = form
            if not form:
                del self.counters.formats[counter]
        if frame.name == "subequations":
            self.counters.set("equation", frame.count)
        elif frame.name == "abstract":
            self.marks.front.append(Span(frame.start, end))
        if frame.block and closed:
            frame.block.end = max(end, frame.block.body)
        elif frame.block:
            self.marks.faults.append((frame.start, f"\\begin{{{frame.name}}} is never closed."))

    def end(self, name: str, end: int) -> None:
        if name and any(each.name == name for each in reversed(self.frames)):
            while self.frames[-1].name != name:
                self._pop(end, closed=False)
            self._pop(end, closed=True)

    def close_display(self, position: int) -> None:
        """Ends a display that cannot go on here, since a macro that we do not know must have ended it."""
        if _DISPLAY.fullmatch(self.frames[-1].name):
            self._pop(position, closed=False)

    def close_all(self, end: int) -> None:
        while len(self.frames) > 1:
            self._pop(end, closed=False)

    def new_row(self, depth: tuple[int, int], position: int) -> None:
        if self.frames[-1].row_depth == depth:
            self._end_row(self.frames[-1], position)

    def tag(self, tag: str) -> None:
        if (display := self._display()) and not display.tag:
            display.tag = tag

    def item(self, own: str) -> None:
        frame = self.frames[-1]
        if frame.name == "enumerate":
            frame.count += not own
            label = re.sub(
                r"\\(arabic|[aA]lph|[rR]oman)\*", lambda at: styled(at[1], frame.count), frame.item_format
            )
            frame.printed = "" if own or not label or "\\" in label else f"item {label.rstrip('.')}"

    def label(self, label: str, position: int) -> None:
        self.marks.labels.append((label, position))
        frame = self.frames[-1]
        if display := self._display():
            display.labels.append(label)
        elif frame.printed:
            self.marks.printed.setdefault(label, frame.printed)
        if frame.block and frame.block.kind is not Kind.PROOF:
            frame.block.label = frame.block.label or label
