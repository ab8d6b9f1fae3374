"""An optimization's findings."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from markupsafe import Markup

from models.billing.money import from_pico
from models.store.stored_run import StoredRun
from producer.kinds.optimize.findings import VERIFY, OptimizeFindings, draft_name, origin, shown
from producer.kinds.optimize.plot import Across, staircase
from producer.report.margins import text_tools
from producer.report.rendering import figure, render
from producer.report.svg import WIDTH
from producer.report.typeset import Typesetter
from worker.tools.optimize.keeping import Keep
from worker.tools.optimize.records import Improvement

PHONE_WIDTH = 370
SHOWN_OBJECT = 20_000  # Characters.
SHOWN_IMPROVEMENTS = 50
_UNITS = (("Hours", 3600), ("Minutes", 60), ("Seconds", 1))


def _figures(found: OptimizeFindings, steps: Sequence[Improvement], folder: Path) -> Iterator[Markup]:
    run, opened = found.run, found.state.opened
    elapsed = max((run.row.stopped_at or time.time()) - (opened.at if opened else steps[0].at), 0)
    unit, size = next((each for each in _UNITS if elapsed >= 3 * each[1]), _UNITS[-1])
    spent = Across(
        "dollars", "Dollars spent", lambda each: float(from_pico(each.spent)), float(run.spent), "${:g}"
    )
    passed = Across("time", unit, lambda each: found.seconds(each) / size, elapsed / size)
    captions = {
        spent: "Each dot is a new best, at the cost of the calls that had been settled. Reruns cost nothing.",
        passed: "The time since the search began, any pause included.",
    }
    for across in (spent, passed) if run.spent else (passed,):
        wide, narrow = (
            staircase(steps, across, found.state.params.target, width, run.simulated)
            for width in (WIDTH, PHONE_WIDTH)
        )
        yield figure(wide, folder, captions[across], narrow)


def findings(run: StoredRun, folder: Path) -> Markup:
    found = OptimizeFindings.of(run)
    params, drafted = found.state.params, found.state.drafted
    with run.database.read() as tx:
        keep = Keep(tx, run.id, params.version)
        steps, text = keep.improvements(), keep.best_text() or ""
        code = keep.code(found.best.program) if found.best and found.best.program else None
    return render(
        "optimize",
        found=found,
        params=params,
        drafted=drafted if drafted and params.verifier in (None, drafted.source) else None,
        figures=list(_figures(found, steps, folder)) if steps else [],
        steps=steps[: -SHOWN_IMPROVEMENTS - 1 : -1],
        text=text[:SHOWN_OBJECT],
        hidden=max(0, len(text) - SHOWN_OBJECT),
        program=code,
        command=VERIFY,
        **{each.__name__: each for each in (shown, origin, draft_name, from_pico)},
        **text_tools(Typesetter(params.problem)),
    )
