"""What a sweep's plots are made of: a legend, axes, labelled points and bars, at any width."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap

from producer.report.labels import Labeller, Mark, Point
from producer.report.svg import INK, LETTER_WIDTH, SERIES, WARN, WIDTH, Drawing, Scale
from producer.text.terminal import SIMULATED

PHONE_WIDTH = 370
EDGE = 16  # Room at the sides.
LINE = 18  # The height of a line of text.
BAR_PITCH = 24
TICK_ROOM = 8  # The least gap between the labels of two ticks.
RING = 8.5  # The radius of the one around the recommended point.


@dataclass(frozen=True)
class Sheet:
    """What a plot is drawn on. Pictures get copied alone, so each says if it is simulated or a replay."""

    name: str
    simulated: bool
    replay: str = ""
    width: float = WIDTH

    @property
    def narrow(self) -> bool:
        return self.width < WIDTH


def _width(text: str) -> float:
    """How wide a text is drawn. Capitals and digits, of which models' names are full, are wider."""
    return LETTER_WIDTH * (len(text) + 0.2 * sum(letter.isupper() or letter.isdigit() for letter in text))


class Chart:
    """A plot that is filled from the top down. A series has a colour, and once those run out, a shape."""

    def __init__(self, sheet: Sheet, title: str, series: Iterable[str] = ()) -> None:
        self.drawing = Drawing(sheet.name, title, 0, simulated=False, width=sheet.width)
        self._sheet = sheet
        self._series = {name: number for number, name in enumerate(dict.fromkeys(series))}
        self.left, self.right = EDGE + 36, sheet.width - EDGE - (4 if sheet.narrow else 12)
        self.top = self.bottom = 48.0
        self._unnamed: list[str] = []

    def colour(self, series: str) -> str:
        return SERIES[self._series[series] % len(SERIES)]

    def dot(self, at: Point, series: str, tip: str, *, solid: bool = True, size: float = 4.5) -> None:
        (x, y), colour = at, self.colour(series)
        style = {"fill": colour, "fill_opacity": "1" if solid else "0.1", "stroke": colour}
        if not (shape := self._series[series] // len(SERIES) % 3):
            self.drawing.add("circle", tip, cx=x, cy=y, r=size, **style)
            return
        corners = (
            [(-1.3, 0), (0, -1.3), (1.3, 0), (0, 1.3)] if shape == 1 else [(-1.2, 1), (0, -1.2), (1.2, 1)]
        )
        points = " ".join(f"{x + size * dx:.1f},{y + size * dy:.1f}" for dx, dy in corners)
        self.drawing.add("polygon", tip, points=points, **style)

    def legend(self) -> None:
        x: float = EDGE
        for name in self._series:
            if x > EDGE and x + 15 + _width(name) > self.right:
                x, self.top = EDGE, self.top + LINE
            self.dot((x + 5, self.top - 4), name, "")
            self.drawing.text(x + 15, self.top, name)
            x += 32 + _width(name)
        self.top += LINE

    def axes(self, ticks: Mapping[float, str], label: str, height: float = 280) -> Scale:
        """Draws the axes, and returns that of accuracy: always 0 to 100%, so no small gap looks large."""
        drawing, self.top = self.drawing, self.top + 6
        floor = self.top + height
        y = Scale(0, 1, floor, self.top)
        for share in (0, 0.25, 0.5, 0.75, 1):
            drawing.line((self.left, y(share)), (self.right, y(share)), opacity=0.12 if share else 0.5)
            drawing.text(self.left - 8, y(share) + 4, f"{share:.0%}", "end", opacity=0.75)
        free = 0.0
        for x, text in ticks.items():
            drawing.line((x, floor), (x, floor + 5), opacity=0.5)
            if free <= x - (half := LETTER_WIDTH * len(text) / 2) and x + half <= drawing.width:
                drawing.text(x, floor + 20, text, "middle", opacity=0.75)
                free = x + half + TICK_ROOM
        drawing.text((self.left + self.right) / 2, floor + 42, label, "middle")
        self.bottom = floor + 54
        return y

    def ring(self, at: Point, tip: str = "") -> None:
        self.drawing.add("circle", tip, cx=at[0], cy=at[1], r=RING, fill="none", stroke=INK)

    def ring_legend(self, name: str) -> None:
        """Names the ringed point above the plot, where there is room for a long name."""
        self.ring((EDGE + RING - 3, self.top - 2))
        for line in wrap(f"Recommended: {name}", int((self.right - 2 * EDGE) / (1.2 * LETTER_WIDTH))):
            self.drawing.text(EDGE + 2 * RING + 3, self.top + 2, line, font_weight=600)
            self.top += LINE
        self.top += 8

    def label(self, named: Mapping[str, Mark], others: Iterable[Mark], y: Scale) -> None:
        """Writes each name by its point. One that has no clear place is listed below the plot."""
        bounds = (self.left + 2, y.end - 16, self.drawing.width - 4, y.start)
        labeller = Labeller([*named.values(), *others], bounds)
        for name, mark in named.items():
            if not (label := labeller.place(mark, _width(name))):
                self._unnamed.append(name)
                continue
            left, _, right, bottom = label.box
            # A font may be narrower than we reckon, so the name holds to the end at which it is tied.
            tie = label.line[1][0] if label.line else mark.at[0]
            sides = {"start": left, "middle": (left + right) / 2, "end": right}
            side = min(sides, key=lambda side: abs(sides[side] - tie))
            if label.line:
                self.drawing.line(*label.line, opacity=0.7, stroke_width=0.8)
            self.drawing.text(sides[side], bottom - 3, name, side)

    def bars(self, rows: Mapping[str, Sequence[float]], show: Callable[[float], str]) -> None:
        """Draws a stacked bar for each row, which has a value for each series."""
        left = 24 + LETTER_WIDTH * max(map(len, rows))
        width = Scale(0, max(map(sum, rows.values())) or 1, 0, self.right - 60 - left)
        for index, (label, values) in enumerate(rows.items()):
            x, y = left, self.top + BAR_PITCH * index
            self.drawing.text(left - 8, y + 12, label, "end")
            for part, value in zip(self._series, values, strict=True):
                tip, colour = f"{part}: {show(value)}", self.colour(part)
                self.drawing.add("rect", tip, x=x, y=y, width=width(value), height=16, fill=colour)
                x += width(value)
            self.drawing.text(x + 6, y + 12, show(sum(values)), opacity=0.75)
        self.bottom = self.top + BAR_PITCH * len(rows) + 6

    def finished(self) -> Drawing:
        unnamed = f"Too crowded to name here: {', '.join(self._unnamed)}." if self._unnamed else ""
        marks = (unnamed, SIMULATED if self._sheet.simulated else "", self._sheet.replay)
        lines = [line for mark in marks for line in wrap(mark, int((self._sheet.width - 2 * EDGE) / 5.7))]
        for number, line in enumerate(lines):
            self.drawing.text(EDGE, self.bottom + 12 + 15 * number, line, font_size=11, fill=WARN)
        self.drawing.height = self.bottom + (15 * len(lines) + 9 if lines else 0)
        return self.drawing
