"""Drawing SVG that follows the page's theme when inline and is dark on white as a file."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from markupsafe import Markup, escape

from producer.text.terminal import SIMULATED, one_line

WIDTH = 860
FONT = "-apple-system, 'Segoe UI', Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"
LETTER_WIDTH = 6.8  # Of an average letter, to lay out labels without measuring a font.
INK = "currentColor"
# Told apart with the common kinds of colour blindness, and legible on white and on near black.
SERIES = ("#3b7dd8", "#e08a1e", "#1a9e77", "#c65fa3", "#7f6fd9", "#d1553f", "#4bb0d6", "#8c8c8c")
WARN = "#d08a12"
COLOURS = {"good": "#1a9e77", "warn": WARN, "bad": "#d1553f", "quiet": "#8c8c8c"}  # By tone.

_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


@dataclass
class Drawing:
    """A picture, with `name` as its files' stem. A simulated one says so, as pictures get copied alone."""

    name: str
    title: str
    height: float
    simulated: bool
    width: float = WIDTH
    _parts: list[str] = field(default_factory=list)

    def add(self, tag: str, text: str = "", /, **attributes: str | float) -> None:
        """Adds an element, with `stroke_width` written `stroke-width`. A shape's `text` is its tooltip."""
        written = "".join(
            f' {name.replace("_", "-")}="{escape(value) if isinstance(value, str) else round(value, 2)}"'
            for name, value in attributes.items()
        )
        content = str(escape(_NOT_XML.sub("", one_line(text))))
        if content and tag != "text":
            content = f"<title>{content}</title>"
        self._parts.append(f"<{tag}{written}>{content}</{tag}>")

    @contextmanager
    def link(self, href: str) -> Iterator[None]:
        """Makes what is drawn meanwhile a link to `href`."""
        self._parts.append(f'<a href="{escape(href)}">')
        yield
        self._parts.append("</a>")

    def text(self, x: float, y: float, text: str, anchor: str = "start", **style: str | float) -> None:
        self.add("text", text, x=x, y=y, text_anchor=anchor, **{"fill": INK} | style)

    def line(self, *points: tuple[float, float], stroke: str = INK, **style: str | float) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self.add("polyline", points=path, fill="none", stroke=stroke, **style)

    def legend(self, x: float, y: float, colours: dict[str, str]) -> None:
        for label, colour in colours.items():
            self.add("rect", x=x, y=y - 9, width=10, height=10, rx=2, fill=colour)
            self.text(x + 15, y, label)
            x += 32 + LETTER_WIDTH * len(label)

    def svg(self) -> Markup:
        height = self.height + (24 if self.simulated else 0)
        mark = f'<text x="16" y="{height - 12}" font-size="11" fill="{WARN}">{SIMULATED}</text>'
        size = min(14.5, (self.width - 24) / (0.62 * len(self.title) or 1))  # A bold letter is 0.62 em wide.
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self.width} {height}" '
            f'width="{self.width}" height="{height}" role="group" aria-label="{escape(self.title)}" '
            f'class="{"wide" if self.width > WIDTH else "fitted"}" '
            f'color="#22262b" font-family="{FONT}" font-size="12.5">'
            '<rect class="paper" width="100%" height="100%" fill="#fff"/>'
            f'<text x="16" y="26" font-size="{size:.1f}" font-weight="600" fill="{INK}">'
            f"{escape(self.title)}</text>"
            f"{''.join(self._parts)}{mark if self.simulated else ''}</svg>"
        )


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    def __call__(self, value: float) -> float:
        warp = math.log if self.log else float
        value = min(max(value, self.low), self.high)
        share = (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low))
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[float]:
        """Round values, at most eight."""
        top = math.ceil(math.log10(self.high))
        if self.log:
            powers = range(math.floor(math.log10(self.low)), top + 1)
            digits = (1, 2, 5) if len(powers) <= 4 else (1,)
            values = [digit * 10.0**power for power in powers for digit in digits]
        else:
            steps = (digit * 10.0**power for power in range(top - 2, top + 1) for digit in (1, 2, 5))
            step = next(step for step in steps if self.high / step < 7)
            values = [step * index for index in range(8)]
        return [value for value in values if self.low <= value <= self.high * (1 + 1e-9)]
