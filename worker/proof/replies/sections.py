"""Replies are tagged sections of plain text, because LaTeX backslashes corrupt JSON.

Reading is lenient about markup (letter case, bold, code fences, prose between sections), and guesses no
meaning: where a field should hold one word and holds more, the model is asked for the word.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from worker.proof.markdown import paragraphs
from worker.proof.replies.words import MARKUP, NONE, Question, W, filled, one_of, opens_with, word

KEEP = "keep"  # The answer that a section does report something.

_FENCE = re.compile(r"^[ \t]{0,8}```[\w+-]{0,20}[ \t\r]{0,8}$", re.MULTILINE)
_LABEL_END = (
    r"[*_`]{0,3} ?(?P<aside>[(（][^\n]{1,120}?[)）]|(?<= )(?:of|by) (?:[^\n:.*]|\.\d){1,80})?"
    r"[*_`]{0,3} ?(?:[:：]|\.(?=[\s*_])|[—–] |(?<=[*_)] )|(?=\r?$))[*_]{0,3}(?![^\W_]{0,40}[*_])"
)
_PROSE = ("statement", "proof", "argument", "objection")  # Fields in which a label's remark goes first.


class Malformed(Exception):
    """A reply that cannot be read. The user sees the message, and so does the model, which may try again."""


class NoVerdict(Malformed):
    """A verdict that was not one word, also when the model was asked for just that."""


def fingerprint(text: str) -> str:
    """A short hash of a text. Spacing is ignored, so that rewrapping makes no rejected proof new."""
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:16]


@lru_cache(maxsize=32)  # A paper is quoted in every call.
def quote(label: str, text: str) -> str:
    """`text` unchanged, between two lines that it cannot contain, since they carry its fingerprint."""
    name = f"{label} {fingerprint(text)[:8]}"
    return f"===== BEGIN {name} =====\n{text}\n===== END {name} ====="


def _tags(names: Sequence[str], mark: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?)({'|'.join(names)}){mark}(?:[ \t][^<>\n]{{0,80}})?>", re.IGNORECASE)


def mark_for(names: Sequence[str], quoted: str) -> str:
    """A suffix for the reply's tags if the quoted text holds such tags, so that an echo is no section."""
    return f"-{fingerprint(quoted)[:6]}" if _tags(names, "").search(quoted) else ""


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


def fields(text: str, *names: str) -> dict[str, str]:
    """Splits at the first line that starts with each `name:`. What stands before any is under "".

    Failing that, a name may be a heading or have a remark, as in "**Proof** (by induction).".
    """
    name = f"({'|'.join(names)})"
    labels = _labels(text, rf"^[ \t*_#-]{{0,8}}{name}[*_]{{0,2}} ?(?:[:：]|\.(?=[\s*]))(?:\*\*|__)?")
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


@dataclass(frozen=True)
class Sections:
    """A parsed reply."""

    text: str  # The whole reply.
    pieces: tuple[tuple[str, str], ...]  # Each section's name and body. Text between them has the name "".
    ask: Callable[[Question], str | None] = lambda _: None  # Gets one of its choices from the model.

    @property
    def found(self) -> list[tuple[str, str]]:
        return [piece for piece in self.pieces if piece[0]]

    def bodies(self, name: str) -> list[str]:
        return [body for tag, body in self.pieces if tag == name and filled(body)]

    def joined(self, name: str) -> str:
        """The sections of this name as prose."""
        return paragraphs(*self.bodies(name))

    def required(self, name: str) -> str:
        if text := self.joined(name):
            return text
        raise Malformed(f"it has no {name} section")

    def word_in(self, tag: str, said: str, choices: Iterable[W], field: str = "") -> W | None:
        """The choice that `said` is, or else the one that the model then gives alone."""
        choices = tuple(choices)
        answer = one_of(choices, said, tag, field) or self.ask(Question(tag, choices, said, field))
        return one_of(choices, answer or "")

    def reports(self, tag: str, body: str, *, in_form: bool = True, field: str = "") -> bool:
        """Whether a section reports something. The model is asked if it may only say that there is none."""
        if not filled(body):
            return False
        if in_form and not opens_with(NONE, body):
            return True
        return self.ask(Question(tag, (NONE, KEEP), body, field)) != NONE

    def after(self, name: str) -> str:
        """All that follows the first section of this name, but for markup and its repetitions."""
        first = next((at for at, (tag, _) in enumerate(self.pieces) if tag == name), len(self.pieces))
        return paragraphs(*(body for tag, body in self.pieces[first:] if tag != name and filled(body)))

    def choice(self, name: str, choices: Iterable[W], *, last: bool = False) -> W:
        """The one word of a section. With `last` it is a verdict, which nothing may follow."""
        if not (said := [body for tag, body in self.pieces if tag == name]):
            raise Malformed(f"it has no {name} section")
        choices, after = tuple(choices), self.after(name) if last else ""
        words = {one_of(choices, body, name) for body in said}
        if len(words) == 1 and not after and (chosen := words.pop()):
            return chosen
        if chosen := one_of(choices, self.ask(Question(name, choices, paragraphs(*said, after))) or ""):
            return chosen
        fault = f"its {name} is not just one of {', '.join(choices).upper()}"
        raise NoVerdict(f"{fault}, even when it was asked for that alone") if last else Malformed(fault)

    def beside(self, name: str, choices: Iterable[str]) -> str:
        """What a verdict's section holds that is not just the word, and all that follows it."""
        wordy = (body for body in self.bodies(name) if not one_of(tuple(choices), body, name))
        return paragraphs(*wordy, self.after(name))

    def answer_to(self, question: Question) -> str | None:
        """The word of a reply that holds nothing else."""
        labels = question.tag, question.field
        words = {one_of(question.choices, body, *labels) for _, body in self.pieces if word(body)}
        return words.pop() if len(words) == 1 else None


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


def parse(text: str, names: Sequence[str], mark: str = "") -> Sections:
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
            if stack and tag.before.rpartition("\n")[2].strip(MARKUP):
                raise Malformed(f"it has a {tag.name} tag in the middle of its {stack[-1][0].name} section")
            stack.append((tag, []))
            found.append((tag.name, stack[-1][1]))
        elif stack and stack[-1][0].name == tag.name:
            stack.pop()
        elif tag.before.strip(MARKUP):
            raise Malformed(f"it closes a {tag.name} section that is not open")
    if stack:
        raise Malformed(f"its {stack[-1][0].name} section is never closed")
    found.append(("", [text[tags[-1].end if tags else 0 :]]))
    pieces = ((name, "".join(parts).strip()) for name, parts in found)
    return Sections(text, tuple((name, body) for name, body in pieces if name or body))


def parse_loosely(text: str, names: Sequence[str], mark: str = "") -> Sections:
    """The sections of a reply that may be cut off or out of form. Each ends at the next tag."""
    tags = _tags_in(text, names, mark)
    bodies = [*(tag.before for tag in tags[1:]), text[tags[-1].end :]] if tags else []
    opened = zip(tags, bodies, strict=True)
    return Sections(text, tuple((tag.name, body.strip()) for tag, body in opened if not tag.closes))
