"""Replies are tagged sections of plain text, because LaTeX backslashes corrupt JSON.

Reading is lenient about dress (letter case, bold, code fences, prose between sections) and strict about
meaning: whatever could be read in two ways is `Malformed`. `asides` says how a single field is read.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import dropwhile, zip_longest
from typing import TypeVar

from worker.proof.markdown import paragraphs
from worker.proof.replies.asides import Objects, finds_fault, hedges, leading, never, nothing, retracts

E = TypeVar("E", bound=StrEnum)

# Later jobs are named after what was read in earlier replies. So a stored reply is always read by the
# edition of the rules under which it arrived, or a resumed run would buy those jobs again.
# The first edition allows no asides, and keeps no text between sections.
# The second does not read what follows a verdict.
EDITION = 3

_DRESS = " \t\r\n*_`'\"#.。"
# How models fill a section that they should have left out.
_NOTHING = re.compile(
    r"[-–—]?|n/a|not applicable|无|没有"
    r"|(?:none|nothing|no (?:serious |open )?(?:gap|counterexample|outside result)s?)"
    r"(?: (?:was |were )?(?:found|identified|used|needed|remains?))?"
)
_FENCE = re.compile(r"^[ \t]{0,8}```[\w+-]{0,20}[ \t\r]{0,8}$", re.MULTILINE)
_LABEL_END = (
    r"[*_`]{0,3} ?(?P<aside>[(（][^\n]{1,120}?[)）]|(?<= )(?:of|by) (?:[^\n:.*]|\.\d){1,80})?"
    r"[*_`]{0,3} ?(?:[:：]|\.(?=[\s*_])|[—–] |(?<=[*_)] )|(?=\r?$))[*_]{0,3}(?![^\W_]{0,40}[*_])"
)
_PROSE = ("statement", "proof", "argument", "objection")  # Fields that have no leading value.


class Malformed(Exception):
    """A reply that cannot be read. The user sees the message, and so does the model that is to mend it."""


def fingerprint(text: str) -> str:
    """A short hash of a text. Spacing is ignored, so that rewrapping makes no rejected proof new."""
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
    """The text, or nothing if it is a bare "none"."""
    return "" if _NOTHING.fullmatch(word(text).strip("().")) else text


def names_in(text: str) -> list[str]:
    """The words of a list such as "Lemma A1.2, **B1.1**.", with inner dots kept."""
    return re.findall(r"[A-Za-z0-9]+(?:\.[A-Za-z0-9]+)*", text)


def lemma_name(text: str) -> str:
    return next((name for name in names_in(text) if name.casefold() != "lemma"), "")


def code(text: str) -> str:
    """The first fenced block, or the whole text when there is none."""
    pieces = _FENCE.split(text)
    return (pieces[1] if len(pieces) > 2 else "".join(pieces)).strip("\r\n")


def around_code(text: str) -> str:
    """All that `code` leaves out."""
    pieces = _FENCE.split(text)
    return paragraphs(*(piece.strip() for piece in (pieces[0], *pieces[2:]))) if len(pieces) > 2 else ""


def _labels(text: str, label: str) -> dict[str, re.Match[str]]:
    """Each name's first label. A program is matched whole, so that none of its comments is taken for one."""
    found: dict[str, re.Match[str]] = {}
    for match in re.finditer(rf"{label}|```python(?s:.*?)```", text, re.IGNORECASE | re.MULTILINE):
        if match[1]:
            found.setdefault(match[1].casefold(), match)
    return found


def fields(text: str, *names: str, edition: int = EDITION) -> dict[str, str]:
    """Splits at the first line that starts with each `name:`. What stands before any is under "".

    Failing that, a name may be a heading or have an aside, as in "**Proof** (by induction).".
    """
    name = f"({'|'.join(names)})"
    labels = _labels(text, rf"^[ \t*_#-]{{0,8}}{name}[*_]{{0,2}} ?(?:[:：]|\.(?=[\s*]))(?:\*\*|__)?")
    if edition > 1:
        loose = _labels(text, rf"^[ \t*_#>`•-]{{0,24}}(?:\d[.)] [*_]{{0,2}})?{name}{_LABEL_END}")
        labels = loose | labels
        if "proof" in loose:  # A proof may hold the proofs of its own claims.
            labels["proof"] = min(labels["proof"], loose["proof"], key=re.Match.start)
    found = dict.fromkeys(("", *names), "")
    starts = sorted(labels.values(), key=re.Match.start)
    found[""] = text[: starts[0].start() if starts else None].strip()
    for label, following in zip_longest(starts, starts[1:]):
        key, value = label[1].casefold(), text[label.end() : following.start() if following else None].strip()
        if value and (aside := label.groupdict().get("aside")):
            value = f"{aside} {value}" if key in _PROSE else f"{value}\n{aside}"
        found[key] = value
    return found


def spelling(choices: Iterable[str]) -> str:
    """A pattern for any of `choices`, with a space or the like for a hyphen."""
    return "|".join(choice.replace("-", "[-‐‑–_ ]") for choice in sorted(choices, key=len, reverse=True))


def member(choices: type[E], text: str, objects: Mapping[E, Objects] | None = None) -> tuple[E, str] | None:
    """The choice that `text` leads with, and its aside. `objects` says what takes each back; else a hedge."""
    if (said := leading(spelling(choices), text)) is None:
        return None
    chosen = next(each for each in choices if re.fullmatch(spelling([each]), said.value, re.IGNORECASE))
    test, others = (objects or {}).get(chosen, hedges), spelling(set(choices) - {chosen})
    if re.match(rf"(?:or |/ ?)\W{{0,4}}(?:{others})|(?:{others})\W*$", said.aside, re.IGNORECASE):
        return None
    rival = re.search(rf"(?<!no )(?<!not )(?<!not a )\b(?:{others.upper()})\b", said.aside)
    if test is not never and (rival or not said.set_off or test(said.aside)):
        return None
    return chosen, said.aside


def with_aside(text: str, label: str, aside: str) -> str:
    """The prose with a labelled aside at its end, if there is one."""
    return paragraphs(text, aside and f"{label}: {aside}")


@dataclass(frozen=True)
class Sections:
    text: str  # The whole reply.
    pieces: tuple[tuple[str, str], ...]  # Each section's name and body. Text between them has the name "".
    edition: int = EDITION

    @property
    def found(self) -> list[tuple[str, str]]:
        return [piece for piece in self.pieces if piece[0]]

    def bodies(self, name: str) -> list[str]:
        return [body for tag, body in self.pieces if tag == name and filled(body)]

    def empty(self, text: str, objects: Objects = finds_fault) -> bool:
        """Whether the text says "none", and adds nothing that `objects` to that."""
        return not filled(text) or (self.edition > 1 and nothing(text, objects) is not None)

    def every(self, name: str) -> list[str]:
        """The sections that each hold an item, such as a gap."""
        return [body for body in self.bodies(name) if not self.empty(body)]

    def asides(self, name: str) -> str:
        """The sections that `every` leaves out although they say more than "none"."""
        return paragraphs(*filter(self.empty, self.bodies(name)))

    def joined(self, name: str) -> str:
        """The sections of this name as prose, in which a leading "None" is just the first word."""
        return paragraphs(*self.bodies(name))

    def required(self, name: str) -> str:
        if text := self.joined(name):
            return text
        raise Malformed(f"it has no {name} section")

    def fields(self, body: str, *names: str) -> dict[str, str]:
        return fields(body, *names, edition=self.edition)

    def chosen(self, name: str, choices: type[E], objects: Mapping[E, Objects]) -> tuple[E, str]:
        """The one of `choices` that a section must hold, and its aside. `objects` is as for `member`."""
        label = re.compile(rf"^[\s*_#]*(?:one word|(?:final )?{name})[*_]*[:：]", re.IGNORECASE)
        bodies = (label.sub("", _FENCE.sub("", body)) for tag, body in self.pieces if tag == name)
        said = [member(choices, body, objects) for body in bodies]
        if not said:
            raise Malformed(f"it has no {name} section")
        read = [each for each in said if each and not (self.edition == 1 and each[1])]
        if len(read) < len(said):
            raise Malformed(f"its {name} is not plainly one of {', '.join(choices).upper()}")
        if len({choice for choice, _ in read}) > 1:
            raise Malformed(f"its {name} sections disagree")
        return read[0][0], paragraphs(*(aside for _, aside in read))

    def verdict(self, name: str, choices: type[E], objects: Mapping[E, Objects]) -> tuple[E, str]:
        """As `chosen`, for a judgement: it is no judgement if the prose after its section takes it back."""
        choice, aside = self.chosen(name, choices, objects)
        after = (body for tag, body in dropwhile(lambda piece: piece[0] != name, self.pieces) if not tag)
        if self.edition > 2 and retracts(paragraphs(*after), objects[choice]):
            raise Malformed(f"what follows its {name} section takes that back")
        return choice, aside

    def ruling(
        self, name: str, choices: type[E], objects: Mapping[E, Objects], reason: str = "reason"
    ) -> tuple[E, str]:
        """A choice, and the section that gives the reason for it, with the choice's aside."""
        choice, aside = self.verdict(name, choices, objects)
        return choice, with_aside(self.required(reason), choice.capitalize(), aside)


@dataclass(frozen=True)
class _Tag:
    name: str
    closes: bool
    before: str  # The text since the previous tag.
    end: int
    is_closed: bool  # The next tag of its name is a closing one.


def _tags_in(text: str, names: Sequence[str], mark: str) -> list[_Tag]:
    """The text's tags in order, except one in backticks, which is only talked about."""
    matches = [
        match
        for match in (_tags(names, mark).finditer(text) if names else ())
        if not text[match.start() - 1 : match.start()] == text[match.end() : match.end() + 1] == "`"
    ]
    tags: list[_Tag] = []
    closes_next: dict[str, bool] = {}
    for match, previous in zip_longest(reversed(matches), reversed(matches[:-1])):
        name, before = match[2].casefold(), text[previous.end() if previous else 0 : match.start()]
        tags.append(_Tag(name, bool(match[1]), before, match.end(), closes_next.get(name, False)))
        closes_next[name] = bool(match[1])
    return tags[::-1]


def parse(text: str, names: Sequence[str], mark: str = "", edition: int = EDITION) -> Sections:
    """A reply's sections. One that lacks its closing tag ends where the next begins, and one that starts a
    line may stand inside another. A closing tag with no opening is passed over, unless text would be lost."""
    found: list[tuple[str, list[str]]] = []
    stack: list[tuple[_Tag, list[str]]] = []
    tags = _tags_in(text, names, mark)
    for tag in tags:
        if not stack:
            found.append(("", [tag.before]))
        else:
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
    found.append(("", [text[tags[-1].end if tags else 0 :]]))
    pieces = ((name, "".join(parts).strip()) for name, parts in found)
    return Sections(text, tuple((name, body) for name, body in pieces if name or body), edition)
