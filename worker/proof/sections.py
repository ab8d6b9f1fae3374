"""Replies are tagged sections of plain text, because LaTeX backslashes corrupt JSON.

Reading is lenient about dress (letter case, bold, code fences, prose between sections) and strict about
meaning: whatever could be read in two ways is `Malformed`.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

E = TypeVar("E", bound=StrEnum)

_DRESS = " \t\r\n*_`'\"#.。"  # What models put around a single word.
# How models fill a section that they should have left out.
_NOTHING = {"", "-", "n/a", "nothing", "none", "(none)", "none found", "no gaps", "no gaps found"}
_FENCE = re.compile(r"^[ \t]{0,8}```[\w+-]{0,20}[ \t\r]{0,8}$", re.MULTILINE)


class Malformed(Exception):
    """The message is shown to the model that is asked to mend its reply, and to the user."""


def fingerprint(text: str) -> str:
    """Names a text. Spacing is ignored, so that a rejected proof does not become new by being rewrapped."""
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def quote(label: str, text: str) -> str:
    """`text` unchanged, between two lines that it cannot contain, since they carry its fingerprint."""
    name = f"{label} {fingerprint(text)[:8]}"
    return f"===== BEGIN {name} =====\n{text}\n===== END {name} ====="


def _tags(names: Sequence[str], mark: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?)({'|'.join(names)}){mark}(?:[ \t][^<>\n]{{0,80}})?>", re.IGNORECASE)


def mark_for(names: Sequence[str], quoted: str) -> str:
    """A suffix for the reply's tags if the quoted text holds such tags, so that an echo is no section."""
    return f"-{fingerprint(quoted)[:6]}" if _tags(names, "").search(quoted) else ""


def word(text: str) -> str:
    return text.strip(_DRESS).casefold()


def filled(text: str) -> str:
    return "" if word(text) in _NOTHING else text


def member(choices: type[E], text: str) -> E | None:
    return next((choice for choice in choices if word(text).replace(" ", "-") == choice), None)


def names_in(text: str) -> list[str]:
    """The words of a list such as "Lemma A1.2, **B1.1**.", with inner dots kept."""
    return re.findall(r"[A-Za-z0-9]+(?:\.[A-Za-z0-9]+)*", text)


def lemma_name(text: str) -> str:
    return next((name for name in names_in(text) if name.casefold() != "lemma"), "")


def code(text: str) -> str:
    """The first fenced block, or the whole text when there is none."""
    pieces = _FENCE.split(text)
    return (pieces[1] if len(pieces) > 2 else "".join(pieces)).strip("\r\n")


def fields(text: str, *names: str) -> dict[str, str]:
    """Splits at the first line that starts with each `name:`. What stands before any is under ""."""
    start = rf"^[ \t*_#-]{{0,8}}({'|'.join(names)})[*_]{{0,2}} ?(?:[:：]|\.(?=[\s*]))(?:\*\*|__)?"
    found = dict.fromkeys(("", *names), "")
    seen, current, position = set(), "", 0
    for match in re.finditer(start, text, re.IGNORECASE | re.MULTILINE):
        if (name := match[1].casefold()) not in seen:
            seen.add(name)
            found[current] = text[position : match.start()].strip()
            current, position = name, match.end()
    found[current] = text[position:].strip()
    return found


@dataclass(frozen=True)
class Sections:
    text: str  # The whole reply.
    found: tuple[tuple[str, str], ...]

    def every(self, name: str) -> list[str]:
        return [body for tag, body in self.found if tag == name and filled(body)]

    def joined(self, name: str) -> str:
        return "\n\n".join(self.every(name))

    def required(self, name: str) -> str:
        if text := self.joined(name):
            return text
        raise Malformed(f"it has no {name} section")

    def choice(self, name: str, choices: type[E]) -> E:
        bodies = [body for tag, body in self.found if tag == name]
        if len(bodies) != 1:
            raise Malformed(f"it has {len(bodies) or 'no'} {name} sections, where exactly one is needed")
        if chosen := member(choices, code(bodies[0])):
            return chosen
        raise Malformed(f"its {name} is not just one of {', '.join(choices).upper()}")


def parse(text: str, names: Sequence[str], mark: str = "") -> Sections:
    """Sections do not nest: one that lacks its closing tag ends where the next begins."""
    found: list[tuple[str, str]] = []
    current, position = None, 0
    for tag in _tags(names, mark).finditer(text):
        if text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`":
            continue  # A tag that is only talked about.
        closes, name = bool(tag[1]), tag[2].casefold()
        if closes and name != current:
            raise Malformed(f"it closes a {name} section that is not open")
        if current:
            found.append((current, text[position : tag.start()].strip()))
        current, position = None if closes else name, tag.end()
    if current:
        raise Malformed(f"its {current} section is never closed")
    return Sections(text, tuple(found))
