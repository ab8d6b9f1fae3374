"""Puts the names of a run's references in the place of their text, which may be unpublished or licensed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from models.spec import RunSpec

_BEGIN = re.compile(r"===== BEGIN (?P<name>(?P<label>.{1,1000}) [0-9a-f]{8}) =====\n")  # As `quote` has it.
_ADDRESS = re.compile(r"^\[(#\d+\.\d+), of \d+ passages\] (.*)", re.MULTILINE)  # As `Found.account` has it.
_LISTED = re.compile(r"^(#\d+\.1) (.*)", re.MULTILINE)  # As `Catalogue.listing` has it.
_FILE = re.compile(r".*?\.\w+(?=, )|.*")  # A paper's heading is its file's name, and then its title.


@dataclass(frozen=True)
class _Quoted:
    """A text between a BEGIN line and its END line."""

    name: str  # Its label and its fingerprint.
    label: str
    start: int
    end: int


def _next_quoted(text: str, at: int) -> _Quoted | None:
    """The first that begins from here on. One that was cut short runs to the end."""
    if (begin := _BEGIN.search(text, at)) is None:
        return None
    end = text.find(f"\n===== END {begin['name']} =====", begin.end())
    return _Quoted(begin["name"], begin["label"], begin.end(), len(text) if end < 0 else end)


def _outermost(text: str) -> Iterator[_Quoted]:
    at = 0
    while quoted := _next_quoted(text, at):
        yield quoted
        at = quoted.end


def _places(found: re.Pattern[str], text: str) -> list[str]:
    return [f"{_FILE.findall(heading)[0]} {address}" for address, heading in found.findall(text)]


class WithoutReferences:
    """Takes one run's references out of its prompts, also where the user's own template put them."""

    def __init__(self, spec: RunSpec) -> None:
        texts = (spec.params.get("references", ""), *spec.params.get("added_references", ()))
        self._whole = {each.name for text in texts for each in _outermost(text)}

    def _names(self, text: str, quoted: _Quoted) -> list[str] | None:
        """What stands in its place. None if it is not from the references."""
        if quoted.name in self._whole:
            return [quoted.label]
        if quoted.label == "PAPER":  # Every call holds it, and the findings show it once.
            return ["the paper"]
        if quoted.label == "REFERENCES":
            return [each.label for each in _outermost(text[quoted.start : quoted.end])]
        if quoted.label == "SOME PAPERS OF THE LIBRARY":
            return _places(_LISTED, text[quoted.start : quoted.end])
        if quoted.label.startswith("REFERENCE FOR: ") or _ADDRESS.match(text, quoted.start):
            return _places(_ADDRESS, text[quoted.start : quoted.end])
        return None

    def __call__(self, text: str) -> str:
        parts, copied, at = list[str](), 0, 0
        while quoted := _next_quoted(text, at):
            at = quoted.start
            if (names := self._names(text, quoted)) is not None:
                what = "; ".join(names) or "a passage of the references"
                parts += text[copied:at], f"[Left out of this report: {what}]"
                copied = at = quoted.end
        return "".join((*parts, text[copied:]))
