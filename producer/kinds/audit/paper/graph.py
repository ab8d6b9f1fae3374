"""A paper's results as a graph, coloured by verdict."""

from collections.abc import Mapping, Sequence

from producer.kinds.audit.paper.placing import BOX_WIDTH, Slot, laid_out
from producer.kinds.audit.paper.ranking import Placed, address
from producer.kinds.audit.paper.verdicts import ResultVerdict
from producer.report.svg import COLOURS, INK, WIDTH, Drawing
from producer.text.terminal import one_line

PHONE_WIDTH = 470
MARGIN, TOP = 16, 44
BOX_HEIGHT, ROW = 54, 86
LETTERS = 22  # What fits a box.


def _arrow(drawing: Drawing, source: Slot, target: Slot, tones: set[str]) -> None:
    """Draws an arrow, in the colour of the worst that it carries."""
    colour = next((COLOURS[tone] for tone in ("bad", "warn") if tone in tones), INK)
    start, end = TOP + ROW * source.row + BOX_HEIGHT, TOP + ROW * target.row
    left, right, middle = round(MARGIN + source.x), round(MARGIN + target.x), (start + end) // 2
    curve = f"M{left},{start} C{left},{middle} {right},{middle - 6} {right},{end - 6} v6"
    onward = f" v{BOX_HEIGHT}" if target.passing else " m-4,-6 l4,6 l4,-6"
    opacity = 0.45 if colour == INK else 1
    drawing.add("path", d=curve + onward, fill="none", stroke=colour, stroke_width=1.3, opacity=opacity)


def _box(drawing: Drawing, slot: Slot, verdict: ResultVerdict, place: Placed) -> None:
    colour, x, y = COLOURS[verdict.tone], MARGIN + slot.x, TOP + ROW * slot.row
    whole = place.name in (verdict.part.name, verdict.label)
    name, *details = (place.name, verdict.word) if whole else (verdict.part.name, verdict.label, verdict.word)
    box = {"width": BOX_WIDTH, "height": BOX_HEIGHT, "rx": 6, "fill_opacity": 0.14}
    with drawing.link(f"#{address(place.fault)}"):
        drawing.add("rect", verdict.title, x=x - BOX_WIDTH / 2, y=y, fill=colour, stroke=colour, **box)
        first = y + BOX_HEIGHT / 2 + 4 - 7 * len(details)
        drawing.text(x, first, one_line(name, LETTERS - 3), "middle", font_weight=600)
        for line, detail in enumerate(details, 1):
            drawing.text(x, first + 14.5 * line, one_line(detail, LETTERS), "middle", font_size=11)


def graph(
    results: Sequence[ResultVerdict], places: Mapping[str, Placed], simulated: bool, width: float = WIDTH
) -> Drawing:
    """`places` are by label."""
    verdicts = {each.label: each for each in results}
    slots = laid_out(
        {label: [used for used in each.uses if used in verdicts] for label, each in verdicts.items()},
        width - 2 * MARGIN,
    )
    height = TOP + ROW * max(slot.row for slot in slots) + BOX_HEIGHT + MARGIN
    width = max(width, *(slot.x + slot.width / 2 + 2 * MARGIN for slot in slots))
    drawing = Drawing("results", "What rests on what", height, simulated, width)
    for slot in slots:
        for source in slot.above:
            _arrow(drawing, source, slot, {verdicts[label].tone for label in source.labels})
        if not slot.passing:
            _box(drawing, slot, verdicts[slot.labels[0]], places[slot.labels[0]])
    return drawing
