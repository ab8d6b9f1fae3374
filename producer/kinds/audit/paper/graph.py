"""A paper's results as a graph, coloured by verdict. Each stands to the right of what it uses."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean

from producer.kinds.audit.paper.verdicts import Verdict
from producer.report.svg import BAD, GOOD, INK, QUIET, WARN, WIDTH, Drawing
from producer.text.terminal import one_line
from worker.proof.state.soundness import Uses, on_circles, reached, sound, users_of

LEFT, TOP = 16, 46
BOX_WIDTH, BOX_HEIGHT, COLUMN = 150, 46, 206
BETWEEN = 12  # The space below a box, and the height of a line that passes through a column.
LETTERS = 21  # What fits a box.
COLOURS = {"good": GOOD, "warn": WARN, "bad": BAD, "quiet": QUIET}


@dataclass(eq=False)
class Slot:
    """A result's box, or a place in a later column that the arrows from it pass through."""

    label: str
    column: int
    before: "list[Slot]" = field(default_factory=list)  # Those in the last column that lead to it.
    passing: bool = False
    y: float = 0  # Of its middle.

    @property
    def x(self) -> int:
        return LEFT + COLUMN * self.column

    @property
    def height(self) -> int:
        return 0 if self.passing else BOX_HEIGHT


def _plain_uses(uses: Uses) -> dict[str, list[str]]:
    """Without the uses that close a circle, and without those that other arrows imply."""
    circular, order = on_circles(uses), {label: at for at, label in enumerate(uses)}
    kept = {
        label: [each for each in used if not ({label, each} <= circular and order[each] > order[label])]
        for label, used in uses.items()
    }
    implied = {
        label: reached(kept, (one for each in used for one in kept[each])) for label, used in kept.items()
    }
    return {label: [each for each in used if each not in implied[label]] for label, used in kept.items()}


def _columns(uses: Uses) -> list[list[Slot]]:
    depth: dict[str, int] = {}
    order, users = sound(uses, uses), users_of(uses)
    for label in order:
        depth[label] = 1 + max((depth[each] for each in uses[label]), default=-1)
    for label in reversed(order):  # Each as near to its first user as can be, which keeps arrows short.
        depth[label] = min((depth[each] - 1 for each in users[label]), default=depth[label])
    slots = {(label, depth[label]): Slot(label, depth[label]) for label in uses}
    for label, used in uses.items():
        for source in used:
            for column in range(depth[source] + 1, depth[label]):
                slots.setdefault((source, column), Slot(source, column, [slots[source, column - 1]], True))
            slots[label, depth[label]].before.append(slots[source, depth[label] - 1])
    columns: list[list[Slot]] = [[] for _ in range(max(depth.values()) + 1)]
    for slot in slots.values():
        columns[slot.column].append(slot)
    return columns


def _stack(wishes: dict[Slot, float], top: float) -> None:
    """In the order of the heights that they wish for, each as near to its own as the one above allows."""
    for slot in sorted(wishes, key=wishes.__getitem__):
        slot.y = max(wishes[slot], top + slot.height / 2)
        top = slot.y + slot.height / 2 + BETWEEN


def _arrange(columns: Sequence[Sequence[Slot]], top: float) -> None:
    """Sweeps to the right, the left and the right again, and draws each slot towards its neighbours."""
    after: dict[Slot, list[Slot]] = defaultdict(list)
    for slot in (slot for column in columns for slot in column):
        for other in slot.before:
            after[other].append(slot)
    for rightwards in (True, False, True):
        for column in columns if rightwards else reversed(columns):
            near = {slot: slot.before if rightwards else after[slot] for slot in column}
            wishes = {slot: mean(each.y for each in near[slot] or [slot]) for slot in column}
            if not rightwards or not any(near.values()):  # Only their order counts, so that no gaps build up.
                wishes = {
                    slot: rank - len(wishes)
                    for rank, slot in enumerate(sorted(wishes, key=wishes.__getitem__))
                }
            _stack(wishes, top)


def _groups(uses: Uses) -> list[dict[str, list[str]]]:
    """The parts of the graph that no arrow joins, in reading order."""
    users = users_of(uses)
    links = {label: [*uses[label], *users[label]] for label in uses}
    groups, seen = [], set[str]()
    for label in uses:
        if label not in seen and links[label]:
            seen |= (members := reached(links, [label]))
            groups.append({each: list(uses[each]) for each in uses if each in members})
    return groups


def laid_out(all_uses: Uses) -> list[Slot]:
    """Results that no arrow touches come last, in rows."""
    uses = _plain_uses(all_uses)
    slots: list[Slot] = []

    def top() -> float:
        return max((each.y + each.height / 2 + 2 * BETWEEN for each in slots), default=TOP)

    for group in _groups(uses):
        _arrange(columns := _columns(group), top())
        slots += (slot for column in columns for slot in column)
    drawn, start, across = {slot.label for slot in slots}, top() + BOX_HEIGHT / 2, WIDTH // COLUMN
    for index, label in enumerate(each for each in uses if each not in drawn):
        slots.append(Slot(label, index % across, y=start + index // across * (BOX_HEIGHT + BETWEEN)))
    return slots


def _arrow(drawing: Drawing, source: Slot, target: Slot, colour: str) -> None:
    start, end = source.x + BOX_WIDTH, target.x
    middle, style = (start + end) / 2, {"opacity": 0.45 if colour == INK else 1}
    onward = f" h{BOX_WIDTH}" if target.passing else " m-6,-4 l6,4 l-6,4"
    left, right = round(source.y), round(target.y)
    curve = f"M{start},{left} C{middle},{left} {middle - 6},{right} {end - 6},{right} h6"
    drawing.add("path", d=curve + onward, fill="none", stroke=colour, stroke_width=1.3, **style)


def _box(drawing: Drawing, slot: Slot, verdict: Verdict) -> None:
    colour, middle, label = COLOURS[verdict.tone], slot.x + BOX_WIDTH / 2, verdict.node.label
    with drawing.link(f"#{verdict.anchor}"):
        drawing.add(
            "rect",
            f"{verdict.title}: {verdict.word}",
            x=slot.x,
            y=slot.y - BOX_HEIGHT / 2,
            width=BOX_WIDTH,
            height=BOX_HEIGHT,
            rx=6,
            fill=colour,
            fill_opacity=0.14,
            stroke=colour,
        )
        drawing.text(middle, slot.y - 3, one_line(label, LETTERS), "middle", font_weight=600)
        detail = verdict.word if verdict.title == label else f"{verdict.entry.name} · {verdict.word}"
        drawing.text(middle, slot.y + 13, detail, "middle", font_size=11, opacity=0.8)


def graph(results: Sequence[Verdict], simulated: bool) -> Drawing:
    verdicts = {each.node.label: each for each in results}
    slots = laid_out({label: each.node.uses for label, each in verdicts.items()})
    height = max(slot.y for slot in slots) + BOX_HEIGHT / 2 + LEFT
    width = max(WIDTH, *(slot.x + BOX_WIDTH + LEFT for slot in slots))
    drawing = Drawing("results", "What rests on what", height, simulated, width)
    for slot in slots:
        for source in slot.before:
            tone = verdicts[source.label].tone
            _arrow(drawing, source, slot, COLOURS[tone] if tone in ("bad", "warn") else INK)
        if not slot.passing:
            _box(drawing, slot, verdicts[slot.label])
    return drawing
