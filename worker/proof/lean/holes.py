"""The holes of a Lean file, and the file with some of them filled."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from models.frozen import Frozen
from worker.proof.lean.layout import helper_place, lemma_block, replacement, term_for
from worker.proof.lean.records import Proof
from worker.tools.lean.reports import Command, Sorry, shown_name

Edit = tuple[int, int, str]  # Replaces the characters from one offset up to another.


class Site(Frozen):
    """One `sorry` in the text of its command, which is all that a trial needs to repeat."""

    text: str
    sorry: Sorry  # With offsets into `text`.
    command: Command  # Without its holes.

    @classmethod
    def of(cls, source: str, start: int, command: Command, sorry: Sorry) -> "Site":
        """The site of a `sorry`, with its command's text taken from `start` on."""
        bare = command.model_copy(update={"holes": ()})
        return cls(text=source[start : command.stop], sorry=sorry.moved(-start), command=bare)

    @property
    def goal(self) -> str:
        return "\n\n".join(goal.text for goal in self.sorry.goals)

    @property
    def key(self) -> str:
        """A text that is equal for two sites that ask for the same thing."""
        return " ".join(goal.key for goal in self.sorry.goals)

    @property
    def counterexample(self) -> str | None:
        return next((goal.counterexample for goal in self.sorry.goals if goal.counterexample), None)

    def marked(self, mark: str) -> str:
        return self.text[: self.sorry.start] + mark + self.text[self.sorry.stop :]

    def replacement(self, tactic: str) -> str:
        return replacement(self.text, self.sorry, tactic)

    def filled(self, tactic: str) -> str:
        return self.marked(self.replacement(tactic))


class HoleKind(StrEnum):
    PROOF = "proof"
    DEFINITION = "definition"  # It stands for data, which only the file's author can choose.
    OVER_DEFINITION = "over-definition"  # A proof whose goal speaks of such a hole.
    HIDDEN = "hidden"  # In a command with a `sorry` that cannot be pointed at, or that the gate cannot see.


class Blank(Frozen):
    """A hole that stands for data, as one whose goal speaks of it knows it. An answer may fill it."""

    number: int
    name: str
    place: int
    sorry: Sorry  # With offsets into the file.

    @property
    def type(self) -> str:
        return " ".join(self.sorry.goals[0].text.rpartition("⊢")[2].split())

    def counted_from(self, offset: int) -> "Blank":
        return self.model_copy(update={"sorry": self.sorry.moved(-offset)})


class Hole(Frozen):
    number: int
    name: str  # Of its declaration.
    line: int
    command_line: int
    kind: HoleKind
    place: int  # The offset in the file at which `site.text` begins, and helper lemmas go.
    site: Site
    stem: str  # Starts the names of its lemmas. No two holes have the same.
    label: str = ""  # The route of its calls in the ledger. No two holes have the same.
    file: int = 0  # Its file's position in the run.
    blanks: tuple[Blank, ...] = ()  # Those of its file that its goal speaks of.

    @property
    def with_blanks(self) -> list[int]:
        return [self.number, *(each.number for each in self.blanks)]


def _kind(command: Command, sorry: Sorry, speaks_of_data: bool) -> HoleKind:
    if not all(goal.is_proof for goal in sorry.goals):
        return HoleKind.DEFINITION
    if command.hidden_sorry or command.unexamined:
        return HoleKind.HIDDEN
    return HoleKind.OVER_DEFINITION if speaks_of_data else HoleKind.PROOF


class Holes:
    """The holes of a run's files, numbered in the order in which those are added."""

    def __init__(self) -> None:
        self.all: list[Hole] = []
        self._stems: Counter[str] = Counter()
        self._labels: Counter[str] = Counter()
        self._undefined: set[str] = set()  # The declarations with a hole that stands for data.

    def _unique(self, counts: Counter[str], word: str) -> str:
        counts[word] += 1
        return word if counts[word] == 1 else f"{word}'{counts[word]}"

    def add(self, source: str, commands: Sequence[Command], file: int = 0, path: str = "") -> list[Hole]:
        """The holes of a file, given the `commands` of its survey. `path` tells it from the run's others."""
        ends, first = [match.start() for match in re.finditer("\n", source)], len(self.all)
        defined: dict[str, list[Blank]] = {}
        for command in commands:
            name = shown_name(command.declared[0]) if command.declared else "example"
            word = re.sub(r"\W", "", name.rpartition(".")[2]).lstrip("0123456789") or "lemma"
            place, own = helper_place(source, command.start), list[Blank]()
            earlier = {each.number: each for used in command.mentions for each in defined.get(used, ())}
            for sorry in command.holes or [Sorry(start=command.start, stop=command.start)]:
                speaks = any(re.search(r"\bsorry\b", goal.text) for goal in sorry.goals)
                blanks = (*(earlier[number] for number in sorted(earlier)), *own * speaks)
                kind = _kind(command, sorry, bool(blanks) or not self._undefined.isdisjoint(command.mentions))
                line = bisect_right(ends, sorry.start) + 1
                hole = Hole(
                    number=len(self.all),
                    name=name,
                    line=line,
                    command_line=bisect_right(ends, command.start) + 1,
                    kind=kind,
                    place=place,
                    site=Site.of(source, place, command, sorry),
                    stem=self._unique(self._stems, word),
                    label=self._unique(self._labels, f"{path or name}:{line}"),
                    file=file,
                    blanks=blanks * (kind is HoleKind.OVER_DEFINITION),
                )
                self.all.append(hole)
                if kind is HoleKind.DEFINITION:
                    own.append(Blank(number=hole.number, name=name, place=place, sorry=sorry))
            defined |= dict.fromkeys(command.declared if own else (), own)
            self._undefined.update(command.declared if own else ())
        return self.all[first:]

    def start_afresh(self) -> None:
        """For a file that imports none of those before it, and so may use their names for other things."""
        self._stems.clear()
        self._undefined.clear()


def edits(holes: Iterable[Hole], proofs: Mapping[int, Proof]) -> list[Edit]:
    """The edits that put the proofs in, in the order of the file. `proofs` goes by the hole's number."""
    changes, prefixes = [], []
    for hole in (hole for hole in holes if hole.number in proofs):
        place, site, proof = hole.place, hole.site, proofs[hole.number]
        changes.append((place, place, lemma_block(proof.lemmas, site.text)))
        prefixes.append((place, place, proof.prefix))
        changes.append((place + site.sorry.start, place + site.sorry.stop, site.replacement(proof.tactic)))
        answered = (
            (each.sorry, proof.answers[each.number]) for each in hole.blanks if each.number in proof.answers
        )
        changes += ((sorry.start, sorry.stop, term_for(sorry, answer)) for sorry, answer in answered)
    return sorted([*changes, *prefixes], key=lambda edit: edit[:2])


def edited(source: str, changes: Sequence[Edit]) -> str:
    pieces, position = [], 0
    for start, stop, text in changes:
        pieces += [source[position:start], text]
        position = stop
    return "".join(pieces) + source[position:]
