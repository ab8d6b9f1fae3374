"""Follows a paper's lines and statements through an edit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, unified_diff
from functools import cached_property

from models.frozen import Frozen
from worker.kinds.audit.paper.parts import UNNAMED, Part, PartKind
from worker.kinds.audit.paper.text import Paper, numbers
from worker.proof.outline.records import Lines

AROUND = 3  # Lines on each side of a change that a model is shown with it.


def _held(lines: Sequence[str], *spans: Lines) -> list[str]:
    return [line for first, last in spans for line in lines[first - 1 : last] if line]


class Change(Frozen):
    lines: Lines  # Of the paper.
    text: str  # What takes their place.

    @property
    def new_lines(self) -> list[str]:
        return self.text.split("\n") if self.text else []


def with_changes(paper: Paper, changes: Sequence[Change]) -> Paper:
    """The paper with these changes, which are in order. Its outline is only shifted, and not read again."""
    lines = list(paper.lines)
    for change in reversed(changes):
        lines[change.lines[0] - 1 : change.lines[1]] = change.new_lines

    def at(line: int, *, end: bool = False) -> int:
        shift = 0
        for change in (each for each in changes if each.lines[0] <= line):
            (first, last), count = change.lines, len(change.new_lines)
            if line <= last:
                line = first + (count - 1 if end and line == last else min(line - first, count - 1))
                break
            shift += count - (last - first + 1)
        return max(1, min(len(lines), line + shift))

    def spans(*given: Lines) -> tuple[Lines, ...]:
        return tuple((at(first), max(at(first), at(last, end=True))) for first, last in given)

    old = paper.outline
    shifted = {
        "body": spans(old.body)[0],
        "front": spans(*old.front),
        "statements": tuple(
            each.model_copy(update={"statement": spans(*each.statement), "proofs": spans(*each.proofs)})
            for each in old.statements
        ),
        "sections": tuple(each.model_copy(update={"lines": spans(each.lines)[0]}) for each in old.sections),
        "references": tuple(sorted((at(line), at(target)) for line, target in old.references)),
    }
    return Paper(
        text="\n".join(lines),
        outline=old.model_copy(update=shifted),
        pages=tuple(map(at, paper.pages)),
        **paper.model_dump(include={"caveat", "works", "unread"}),
    )


class Edit:
    """The difference between two versions of a paper."""

    def __init__(self, before: Sequence[str], after: Paper) -> None:
        self._before, self._after = before, after
        self._kept: dict[int, int] = {}  # By old line, the new one that has the same text.
        self._replaced: dict[int, int] = {}  # By old line, the new one that stands in its place.
        self._near: dict[int, int] = {}  # By every other old line, a new one beside its place.
        for tag, start, end, first, last in SequenceMatcher(None, before, after.lines).get_opcodes():
            pairs = dict(zip(range(start + 1, end + 1), range(first + 1, last + 1), strict=False))
            (self._kept if tag == "equal" else self._replaced).update(pairs)
            self._near |= dict.fromkeys(range(start + len(pairs) + 1, end + 1), max(1, last))
        self._came_from = {new: old for old, new in self._kept.items()}

    def line(self, old: int) -> int:
        return self._kept.get(old) or self._replaced.get(old) or self._near[old]

    @property
    def first_change(self) -> int:
        return next((at for at in range(1, len(self._after.lines) + 1) if self._came_from.get(at) != at), 1)

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, line in enumerate(self._after.lines, 1):
            found[line].append(number)
        return found

    def _moved(self, span: Lines) -> Lines | None:
        """The one place where the span stands unchanged, if there is just one."""
        wanted, lines = list(self._before[span[0] - 1 : span[1]]), self._after.lines
        rarest = min(range(len(wanted)), key=lambda at: len(self._places.get(wanted[at], ())))
        starts = (at - rarest for at in self._places.get(wanted[rarest], ()))
        found = [at for at in starts if at > 0 and lines[at - 1 : at - 1 + len(wanted)] == wanted]
        return (found[0], found[0] + len(wanted) - 1) if len(found) == 1 else None

    def span(self, span: Lines) -> Lines | None:
        """Where a span has gone. It takes in lines that were added inside it, and none that stood outside."""
        old = range(span[0], span[1] + 1)
        if all(self._kept.get(at) == self._kept.get(span[0], -1) + at - span[0] for at in old):
            return self._kept[span[0]], self._kept[span[1]]
        if moved := self._moved(span):
            return moved
        lines = self._after.written(
            filter(None, (self._kept.get(at) or self._replaced.get(at) for at in old))
        )
        if not lines:
            return None
        between = self._after.written(range(min(lines), max(lines) + 1))
        strangers = (at for at in between if self._came_from.get(at, span[0]) not in old)
        return min(lines), min(strangers, default=max(lines) + 1) - 1

    def statements(self, parts: Sequence[Part]) -> list[Part]:
        """The statements that are still there, at their new lines.

        A changed claim loses its uses of other claims, which its auditors then give.
        """
        found, edited = [], set()
        for part in (each for each in parts if each.kind is PartKind.STATEMENT):
            statement, proofs = (
                tuple(filter(None, map(self.span, each))) for each in (part.statement, part.proofs)
            )
            if statement:
                same = _held(self._before, *part.statement) == _held(self._after.lines, *statement)
                name = part.name if same or part.marked else UNNAMED  # A model's name tells what it said.
                moved = {"name": name, "statement": statement, "proofs": proofs}
                found.append(part.model_copy(update=moved))
                if _held(self._before, *part.statement, *part.proofs) != _held(
                    self._after.lines, *statement, *proofs
                ):
                    edited.add(part.key)
        keys, definitions = {part.key for part in found}, {part.key for part in found if not part.is_claim}

        def uses(part: Part) -> tuple[str, ...] | None:
            return part.uses and tuple(
                key for key in part.uses if key in (definitions if part.key in edited else keys)
            )

        return [part.model_copy(update={"uses": uses(part)}) for part in found]

    def to_map(self, statements: Sequence[Part]) -> set[int]:
        """The new lines of the body that lie in no proof, with the lines around them."""
        body, lines = numbers([self._after.outline.body]), self._after.lines
        known = numbers(span for part in statements for span in part.proofs)
        old = set(self._before)
        stated = numbers(span for part in statements for span in part.statement)
        known = (known - stated) | {at for at in stated if lines[at - 1] in old}
        new = self._after.written(body - self._came_from.keys() - known)
        return body & numbers((at - AROUND, at + AROUND) for at in new)

    def shown(self) -> Iterator[str]:
        """The lines of a diff, less its head."""
        lines = unified_diff(self._before, self._after.lines, n=AROUND, lineterm="")
        return (("…" if line.startswith("@@") else line) for at, line in enumerate(lines) if at > 1)
