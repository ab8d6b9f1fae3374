"""Lays out the graph of a paper's results in rows, each result below those that it uses."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import mean

from worker.proof.state.soundness import Uses, on_circles, reached, sound, users_of

BOX_WIDTH = 152
BETWEEN = 12  # The space beside a box, and the width of a line that passes through a row.


@dataclass(eq=False)
class Slot:
    """A result's box, or a place in a row that arrows pass through."""

    labels: list[str]  # The result, or those whose arrows pass.
    row: int
    passing: bool = False
    above: "list[Slot]" = field(default_factory=list)  # Those in the row before that lead to it.
    x: float = 0  # Of its middle.

    @property
    def width(self) -> int:
        return 0 if self.passing else BOX_WIDTH


def _plain(uses: Uses) -> dict[str, list[str]]:
    """The uses to draw: not those that close a circle, nor those that other arrows imply."""
    circular, order = on_circles(uses), {label: at for at, label in enumerate(uses)}
    kept = {
        label: [each for each in used if not ({label, each} <= circular and order[each] > order[label])]
        for label, used in uses.items()
    }
    implied = {
        label: reached(kept, (one for each in used for one in kept[each])) for label, used in kept.items()
    }
    return {label: [each for each in used if each not in implied[label]] for label, used in kept.items()}


def _groups(uses: Uses) -> Iterator[Uses]:
    """The parts of the graph that no arrow joins, in reading order."""
    users, seen = users_of(uses), set[str]()
    links = {label: [*uses[label], *users[label]] for label in uses}
    for label in uses:
        if label not in seen:
            seen |= (members := reached(links, [label]))
            yield {each: uses[each] for each in uses if each in members}


def _row_of_each(uses: Uses, across: int) -> dict[str, int]:
    """Each result's row: as near to its users as there is room or, if it has none, to what it uses."""
    users, order, rows, filled = users_of(uses), sound(uses, uses), dict[str, int](), Counter[int]()

    def put(label: str, row: int, step: int) -> None:
        while filled[row] >= across:
            row += step
        rows[label] = row
        filled[row] += 1

    for label in reversed(order):
        put(label, min((rows[each] - 1 for each in users[label]), default=0), -1)
    for label in (each for each in order if uses[each] and not users[each]):
        filled[rows[label]] -= 1
        put(label, max(rows[each] for each in uses[label]) + 1, 1)
    numbers = {row: number for number, row in enumerate(sorted(set(rows.values())))}
    return {label: numbers[rows[label]] for label in uses}


def _rows(uses: Uses, across: int) -> list[list[Slot]]:
    """The slots of each row. Long arrows share a line if they leave one result, or lead only to one."""
    row_of, users = _row_of_each(uses, across), users_of(uses)
    boxes = {label: Slot([label], row) for label, row in row_of.items()}
    lines: dict[tuple[str, bool, int], Slot] = {}
    for label, used in uses.items():
        for source in used:
            last, alone = boxes[source], len(users[source]) == 1
            for row in range(row_of[source] + 1, row_of[label]):
                slot = lines.setdefault((label if alone else source, alone, row), Slot([], row, passing=True))
                slot.labels += [] if source in slot.labels else [source]
                slot.above += [] if last in slot.above else [last]
                last = slot
            boxes[label].above += [] if last in boxes[label].above else [last]
    rows: list[list[Slot]] = [[] for _ in range(max(row_of.values()) + 1)]
    for slot in (*boxes.values(), *lines.values()):
        rows[slot.row].append(slot)
    return rows


def _arrange(rows: Sequence[Sequence[Slot]]) -> float:
    """Sweeps down and up, drawing each slot towards its neighbours. Returns the width of the widest row."""
    below: dict[Slot, list[Slot]] = defaultdict(list)
    for slot in (slot for row in rows for slot in row):
        for other in slot.above:
            below[other].append(slot)
    width: float = max(sum(slot.width + BETWEEN for slot in row) for row in rows)
    for downwards in (True, False, True, False):
        for row in rows if downwards else reversed(rows):
            wishes = {
                slot: mean(each.x for each in (slot.above if downwards else below[slot]) or [slot])
                for slot in row
            }
            left, spare = 0.0, width - sum(slot.width + BETWEEN for slot in row)
            for slot in sorted(row, key=wishes.__getitem__):
                shift = min(spare, max(0, wishes[slot] - left - slot.width / 2))
                slot.x = left + shift + slot.width / 2
                left, spare = left + shift + slot.width + BETWEEN, spare - shift
    return width


def laid_out(uses: Uses, width: float) -> list[Slot]:
    """Every slot, placed. Unjoined parts stand side by side if they fit; lines may go past `width`."""
    slots: list[Slot] = []
    left, top, bottom = 0.0, 0, 0
    for group in _groups(_plain(uses)):
        rows = _rows(group, int((width + BETWEEN) // (BOX_WIDTH + BETWEEN)))
        needed = _arrange(rows)
        if left and left + needed - BETWEEN > width:
            left, top = 0, bottom
        for slot in (slot for row in rows for slot in row):
            slot.x, slot.row = slot.x + left, slot.row + top
            slots.append(slot)
        left, bottom = left + needed, max(bottom, top + len(rows))
    return slots
