"""Replies are tagged sections of plain text, because LaTeX backslashes corrupt JSON.

Reading is lenient about dress (letter case, bold, code fences, prose between sections) and strict about
meaning: whatever could be read in two ways is `Malformed`.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import zip_longest
from typing import TypeVar

E = TypeVar("E", bound=StrEnum)

_DRESS = " \t\r\n*_`'\"#.。"  # What models put around a single word.
# How models fill a section that they should have left out.
_NOTHING = re.compile(
    r"[-–—]?|n/a|not applicable|无|没有"
    r"|(?:none|nothing|no (?:serious |open )?(?:gap|counterexample|outside result)s?)"
    r"(?: (?:was |were )?(?:found|identified|used|needed|remains?))?"
)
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
    return "" if _NOTHING.fullmatch(word(text).strip("().")) else text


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
    # A program is matched whole, so that none of its comments is taken for a field.
    for match in re.finditer(rf"{start}|```python(?s:.*?)```", text, re.IGNORECASE | re.MULTILINE):
        if match[1] and (name := match[1].casefold()) not in seen:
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
        words = (word(code(body)) for tag, body in self.found if tag == name)
        said = {word(each.removeprefix("one word:").removeprefix(f"{name}:")) for each in words}
        if len(said) != 1:
            raise Malformed(f"its {name} sections disagree" if said else f"it has no {name} section")
        if chosen := member(choices, said.pop()):
            return chosen
        raise Malformed(f"its {name} is not just one of {', '.join(choices).upper()}")


@dataclass(frozen=True)
class _Tag:
    name: str
    closes: bool
    before: str  # The text since the previous tag.
    is_closed: bool  # The next tag of its name is a closing one.


def _tags_in(text: str, names: Sequence[str], mark: str) -> list[_Tag]:
    """Leaves out a tag in backticks, which is only talked about."""
    matches = [
        match
        for match in (_tags(names, mark).finditer(text) if names else ())
        if not text[match.start() - 1 : match.start()] == text[match.end() : match.end() + 1] == "`"
    ]
    tags: list[_Tag] = []
    closes_next: dict[str, bool] = {}
    for match, previous in zip_longest(reversed(matches), reversed(matches[:-1])):
        name, before = match[2].casefold(), text[previous.end() if previous else 0 : match.start()]
        tags.append(_Tag(name, bool(match[1]), before, closes_next.get(name, False)))
        closes_next[name] = bool(match[1])
    return tags[::-1]


def parse(text: str, names: Sequence[str], mark: str = "") -> Sections:
    """A section that lacks its closing tag ends where the next begins. One may stand inside another if it
    starts a line. A closing tag with no opening is passed over, unless text would be lost with it."""
    found: list[tuple[str, list[str]]] = []
    stack: list[tuple[_Tag, list[str]]] = []
    for tag in _tags_in(text, names, mark):
        if stack:
            stack[-1][1].append(tag.before)
            if not stack[-1][0].is_closed:
                stack.pop()
        if not tag.closes:
            if stack and tag.before.rpartition("\n")[2].strip(_DRESS):
                raise Malformed(f"it has a {tag.name} tag in the middle of its {stack[-1][0].name} section")
            stack.append((tag, []))
            found.append((tag.name, stack[-1][1]))
        elif stack and stack[-1][0].name == tag.name:
            stack.pop()
        elif tag.before.strip(_DRESS):
            raise Malformed(f"it closes a {tag.name} section that is not open")
    if stack:
        raise Malformed(f"its {stack[-1][0].name} section is never closed")
    return Sections(text, tuple((name, "".join(pieces).strip()) for name, pieces in found))
