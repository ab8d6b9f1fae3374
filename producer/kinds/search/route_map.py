"""The state of a search's routes across its rounds."""

from itertools import pairwise

from models.plural import counted
from producer.report.svg import COLOURS, SERIES, WIDTH, Drawing
from worker.kinds.search.accounts import objections_to, round_name, verdict_of
from worker.kinds.search.records import RouteRound
from worker.kinds.search.state import SearchState
from worker.proof.printing.markdown import shortened

LEFT, TOP = 270, 68  # Of the first box.
BOX_WIDTH, BOX_HEIGHT = 150, 40
COLUMN, ROW = 200, 52
FAMILY_LETTERS = 34  # What fits left of the first box.


def tone_of(state: SearchState, played: RouteRound) -> str:
    """The name of a round's colour. Green is kept for a text that passed the final audit."""
    if state.winner and state.winner in state.panels_of(played):
        return "good"
    if objections_to(state, played):
        return "bad"
    return "warn" if state.gains(played) else "quiet"


def _numbers(state: SearchState) -> list[int]:
    return sorted({played.assignment.round for played in state.rounds})


def _corner(state: SearchState, played: RouteRound) -> tuple[int, int]:
    task = played.assignment
    return LEFT + COLUMN * _numbers(state).index(task.round), TOP + ROW * list(state.routes).index(task.route)


def _passed_on(drawing: Drawing, state: SearchState) -> bool:
    """Joins the round that proved a lemma to each route that was first given it. False if none was."""
    links = set()
    for route in state.routes.values():
        known: set[str] = set()
        for played in route.rounds:
            fresh = (set(played.assignment.shared) - known) & state.homes.keys()
            links |= {(_corner(state, state.homes[name]), _corner(state, played)) for name in fresh}
            known |= fresh
    for (from_x, from_y), (x, y) in sorted(links):
        start, end = (from_x + BOX_WIDTH, from_y + BOX_HEIGHT - 8), (x, y + 8)
        curve = "M{},{} C{},{} {},{} {},{}".format(*start, start[0] + 28, start[1], x - 28, end[1], *end)
        drawing.add("path", d=curve, fill="none", stroke=SERIES[0], stroke_dasharray="4 3")
        drawing.add("circle", cx=end[0], cy=end[1], r=3, fill=SERIES[0])
    return bool(links)


def route_map(state: SearchState, simulated: bool) -> Drawing:
    rounds = _numbers(state)
    height, width = TOP + ROW * len(state.routes) + 4, max(WIDTH, LEFT + COLUMN * len(rounds) - 30)
    drawing = Drawing("routes", "Routes across rounds", height, simulated, width)
    for index, number in enumerate(rounds):
        drawing.text(
            LEFT + COLUMN * index + BOX_WIDTH / 2, TOP - 12, round_name(number), "middle", opacity=0.75
        )
    if _passed_on(drawing, state):
        drawing.legend(WIDTH - 160, 26, {"lemmas passed on": SERIES[0]})
    for route in state.routes.values():
        corners = [_corner(state, played) for played in route.rounds]
        y = corners[0][1]
        drawing.text(16, y + 17, f"{route.name} · {shortened(route.family.name, FAMILY_LETTERS)}")
        drawing.text(16, y + 33, route.status, font_size=11.5, opacity=0.7)
        for (before, _), (after, _) in pairwise(corners):
            drawing.line((before + BOX_WIDTH, y + BOX_HEIGHT / 2), (after, y + BOX_HEIGHT / 2), opacity=0.4)
        for played, (x, _) in zip(route.rounds, corners, strict=True):
            colour, gains = COLOURS[tone_of(state, played)], len(state.gains(played))
            box = {"width": BOX_WIDTH, "height": BOX_HEIGHT, "rx": 6, "fill_opacity": 0.12}
            drawing.add("rect", x=x, y=y, fill=colour, stroke=colour, **box)
            middle = x + BOX_WIDTH / 2
            drawing.text(middle, y + 17, verdict_of(state, played), "middle", font_weight=600)
            detail = f"{counted(gains, 'lemma')} banked" if gains else "nothing banked"
            drawing.text(middle, y + 32, detail, "middle", font_size=11, opacity=0.75)
    return drawing
