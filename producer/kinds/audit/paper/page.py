"""The findings on a paper."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.graph import PHONE_WIDTH, graph
from producer.kinds.audit.paper.patches import diff_of, proposals
from producer.kinds.audit.paper.verdicts import ResultVerdict, Verdicts
from producer.report.margins import text_tools
from producer.report.rendering import figure, render
from producer.report.typeset import Typesetter
from worker.documents.tex.macros import split_macros

MAX_DRAWN = 500  # Results. A larger graph could not be read.
CAPTION = (
    "An arrow leads from a result to one that uses it, unless other arrows imply that. Each box is a link."
)


def _figure(results: list[ResultVerdict], simulated: bool, folder: Path) -> Markup | None:
    if not 1 < len(results) <= MAX_DRAWN:
        return None
    wide, narrow = graph(results, simulated), graph(results, simulated, PHONE_WIDTH)
    legible = narrow.width < 1.3 * PHONE_WIDTH  # Or else a phone scrolls the wide one.
    return figure(wide, folder, CAPTION, narrow if legible else None)


def findings(run: StoredRun, folder: Path) -> Markup:
    paper = Verdicts.of(run)
    typesetter = Typesetter(split_macros("\n".join(paper.state.params.paper.outline.macros.values()))[0])
    verdicts = {each.label: each for each in paper.parts}
    entries = {}
    # The typesetter's time is limited, so the faulty parts get it first.
    for each in sorted(paper.parts, key=lambda each: each.tone != "bad"):
        tools = text_tools(typesetter, each.found.where, each.found.own_line)
        entries[each.number] = render("paper_result", verdict=each, verdicts=verdicts, **tools)
    return render(
        "paper",
        paper=paper,
        run_id=run.id,
        proposals={each: diff_of(run, paper, each).decode(errors="replace") for each in proposals(paper)},
        graph=_figure([each for each in paper.results if each.part.is_claim], run.simulated, folder),
        entries=[entries[number] for number in sorted(entries)],
        certificates=[one for each in paper.parts for one in each.found.scrutiny.certificates],
        **text_tools(typesetter),
    )
