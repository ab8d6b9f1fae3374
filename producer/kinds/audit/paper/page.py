"""The findings on a paper."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.graph import PHONE_WIDTH, graph
from producer.kinds.audit.paper.patches import diff_of, proposals
from producer.kinds.audit.paper.ranking import Placed, Ranking, address
from producer.kinds.audit.paper.verdicts import ResultVerdict, Verdicts
from producer.report.html import Link
from producer.report.margins import margins, text_tools
from producer.report.rendering import figure, render
from producer.report.typeset import Typesetter
from worker.proof.state.records import Gap

MAX_DRAWN = 500  # Results. A larger graph could not be read.
CAPTION = (
    "An arrow leads from a result to one that uses it, unless other arrows imply that. "
    "A box leads to its line at fault, or else to its statement."
)


def _figure(paper: Verdicts, places: Mapping[str, Placed], simulated: bool, folder: Path) -> Markup | None:
    results = [each for each in paper.results if each.part.is_claim]
    if not 1 < len(results) <= MAX_DRAWN:
        return None
    wide, narrow = graph(results, places, simulated), graph(results, places, simulated, PHONE_WIDTH)
    legible = narrow.width < 1.3 * PHONE_WIDTH  # Or else a phone scrolls the wide one.
    return figure(wide, folder, CAPTION, narrow if legible else None)


def _typesetter(paper: Verdicts, places: Mapping[str, Placed]) -> Typesetter:
    """One that knows the paper, and links a result by its label, its printed name or its key."""
    typesetter, chart = Typesetter(), paper.state.chart
    typesetter.learn(chart.paper.text, paper.origins.file)
    names, links = typesetter.names, {}
    for part in chart.parts.values():
        place = places[part.label]
        names.printed[part.key], names.lines[part.key] = place.name, place.start
        if part.label in names.lines:
            names.lines[part.label] = place.start
        if part.statement:
            links[part.label] = Link(address(place.start), place.name if place.name == part.name else "")
            links[place.name] = links[part.label]
    typesetter.link(links, {label: address(line) for label, line in names.lines.items()})
    return typesetter


def findings(run: StoredRun, folder: Path) -> Markup:
    paper = Verdicts.of(run)
    ranking, origins, chart = Ranking(paper), paper.origins, paper.state.chart
    typesetter = _typesetter(paper, ranking.places)
    keys = {part.label: part.key for part in chart.parts.values()}
    beside: dict[int, list[ResultVerdict]] = defaultdict(list)
    for each in paper.parts:
        if each.part.is_claim or each.tone == "bad":
            beside[ranking.places[each.label].start].append(each)
    wanted = {*typesetter.names.lines.values(), *(each.line for each in (*ranking.major, *ranking.minor))}

    def named(labels: list[str]) -> str:
        """All of them, as references that the typesetter makes links of."""
        return ", ".join(rf"\cref{{{keys[each]}}}" if each in keys else each for each in labels)

    def place(gap: Gap) -> str:
        return ", ".join(map(str, origins.places(*gap.spans)))

    return render(
        "paper",
        paper=paper,
        ranking=ranking,
        run_id=run.id,
        proposals={each: diff_of(run, paper, each).decode(errors="replace") for each in proposals(paper)},
        graph=_figure(paper, ranking.places, run.simulated, folder),
        rows=margins(
            typesetter, chart.paper.text, (), ranking.gaps, {each.start for each in ranking.places.values()}
        ),
        beside=beside,
        addresses=lambda lines: [address(line) for line in lines if line in wanted],
        address=address,
        named=named,
        certificates=[one for each in paper.parts for one in each.found.scrutiny.certificates],
        **text_tools(typesetter, place, lambda line: origins.lines[min(line, len(origins.lines)) - 1][1]),
    )
