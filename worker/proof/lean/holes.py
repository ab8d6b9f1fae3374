"""The holes of a Lean file, and the file with some of them filled."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum

from models.frozen import Frozen
from worker.proof.lean.layout import helper_place, lemma_block, replacement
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
        local = sorry.model_copy(update={"start": sorry.start - start, "stop": sorry.stop - start})
        bare = command.model_copy(update={"holes": ()})
        return cls(text=source[start : command.stop], sorry=local, command=bare)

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


class Hole(Frozen):
    number: int
    name: str  # Of its declaration.
    line: int
    command_line: int
    kind: HoleKind
    place: int  # The offset in the file at which `site.text` begins, and helper lemmas go.
    site: Site
    stem: str  # Starts the names of its lemmas. No two holes have the same.

    @property
    def label(self) -> str:
        return f"{self.name}:{self.line}"


def _kind(command: Command, sorry: Sorry, undefined: set[str]) -> HoleKind:
    if not all(goal.is_proof for goal in sorry.goals):
        return HoleKind.DEFINITION
    if command.hidden_sorry or command.unexamined:
        return HoleKind.HIDDEN
    speaks_of_one = any(re.search(r"\bsorry\b", goal.text) for goal in sorry.goals)
    if (speaks_of_one and _defines(command)) or undefined.intersection(command.mentions):
        return HoleKind.OVER_DEFINITION
    return HoleKind.PROOF


def _defines(command: Command) -> bool:
    return not all(goal.is_proof for sorry in command.holes for goal in sorry.goals)


def holes_of(source: str, commands: Sequence[Command]) -> list[Hole]:
    """The holes of a file in order, given the `commands` of its survey."""
    ends = [match.start() for match in re.finditer("\n", source)]
    undefined = {name for command in commands if _defines(command) for name in command.declared}
    holes: list[Hole] = []
    stems: Counter[str] = Counter()
    for command in commands:
        name = shown_name(command.declared[0]) if command.declared else "example"
        word = re.sub(r"\W", "", name.rpartition(".")[2]).lstrip("0123456789") or "lemma"
        place = helper_place(source, command.start)
        for sorry in command.holes or [Sorry(start=command.start, stop=command.start)]:
            stems[word] += 1
            hole = Hole(
                number=len(holes),
                name=name,
                line=bisect_right(ends, sorry.start) + 1,
                command_line=bisect_right(ends, command.start) + 1,
                kind=_kind(command, sorry, undefined),
                place=place,
                site=Site.of(source, place, command, sorry),
                stem=word if stems[word] == 1 else f"{word}'{stems[word]}",
            )
            holes.append(hole)
    return holes


def edits(holes: Iterable[Hole], proofs: Mapping[int, Proof]) -> list[Edit]:
    """The edits that put the proofs in, in the order of the file. `proofs` goes by the hole's number."""
    changes = []
    for hole in (hole for hole in holes if hole.number in proofs):
        place, site, proof = hole.place, hole.site, proofs[hole.number]
        changes.append((place, place, lemma_block(proof.lemmas, site.text)))
        changes.append((place + site.sorry.start, place + site.sorry.stop, site.replacement(proof.tactic)))
    return sorted(changes, key=lambda edit: edit[:2])


def edited(source: str, changes: Sequence[Edit]) -> str:
    pieces, position = [], 0
    for start, stop, text in changes:
        pieces += [source[position:start], text]
        position = stop
    return "".join(pieces) + source[position:]
