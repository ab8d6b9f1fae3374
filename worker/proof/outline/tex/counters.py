"""LaTeX's counters, and how each is printed."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from models.reachable import reachable

SECTIONS = ("chapter", "section", "subsection", "subsubsection")

_PART = re.compile(r"\\(arabic|[aA]lph|[rR]oman)\s*\{([^{}]*)\}|\\the([a-zA-Z@]+)\s*")
_NUMERALS = (
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
)
_UNKNOWN = r"\unknown"


def styled(style: str, value: int) -> str:
    r"""A value as `\arabic`, `\alph`, `\Roman` or the like prints it."""
    if style == "arabic" or not 0 < value < 400:
        return str(value)
    letters = chr(ord("a") + (value - 1) % 26) if style.lower() == "alph" else ""
    for size, numeral in () if letters else _NUMERALS:
        count, value = divmod(value, size)
        letters += numeral * count
    return letters.upper() if style[0].isupper() else letters


@dataclass
class Counters:
    values: dict[str, int] = field(default_factory=lambda: {"secnumdepth": 3})
    formats: dict[str, str] = field(default_factory=dict)  # What \theNAME stands for.
    aliases: dict[str, str] = field(default_factory=dict)
    _resets: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def __post_init__(self) -> None:
        self.within("subsection", "section")
        self.within("subsubsection", "subsection")

    def adopt_class(self, name: str, *, chapters: bool) -> None:
        if chapters:
            self.within("section", "chapter", shown=name != "amsbook")
            self.within("equation", "chapter", shown=name != "amsbook")
            self.values["secnumdepth"] = {"amsbook": 3, "memoir": 1}.get(name, 2)
        if name.startswith(("revtex", "IEEEtran")):
            self.formats |= {"section": r"\Roman{section}", "subsection": _UNKNOWN}

    def within(self, counter: str, parent: str, *, shown: bool = True) -> None:
        self._resets[self._real(parent)].add(self._real(counter))
        if shown:
            self.formats[counter] = rf"\the{parent}.\arabic{{{counter}}}"

    def without(self, counter: str, parent: str) -> None:
        self._resets[self._real(parent)].discard(self._real(counter))
        self.formats.pop(counter, None)

    def give_up(self, counter: str) -> None:
        """From here on its numbers cannot be known."""
        self.formats[counter] = _UNKNOWN

    def _real(self, counter: str) -> str:
        return self.aliases.get(counter, counter)

    def value(self, counter: str) -> int:
        return self.values.get(self._real(counter), 0)

    def set(self, counter: str, value: int) -> None:
        self.values[self._real(counter)] = value

    def step(self, counter: str) -> str:
        self.values |= dict.fromkeys(
            reachable(self._resets[self._real(counter)], self._resets.__getitem__), 0
        )
        self.set(counter, self.value(counter) + 1)
        return self.shown(counter)

    def _spelled(self, counter: str, above: tuple[str, ...]) -> str:
        def part(found: re.Match[str]) -> str:
            return (
                self._spelled(found[3], (*above, counter))
                if found[3]
                else styled(found[1], self.value(found[2]))
            )

        given = self.formats.get(counter) or self.formats.get(self._real(counter), rf"\arabic{{{counter}}}")
        if counter in above or len(above) > len(SECTIONS) or len(given) > 100:
            return _UNKNOWN
        return _PART.sub(part, given, count=4)

    def shown(self, counter: str) -> str:
        """Its number as printed. Empty if only TeX could say."""
        number = re.sub(r"[{}$\s]", "", self._spelled(counter, ()))
        return "" if "\\" in number else number
