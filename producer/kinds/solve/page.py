"""A solve's answers, as a part of the report."""

from pathlib import Path

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.kinds.solve import wording
from producer.kinds.solve.answers import answers_of
from producer.kinds.solve.like import Like
from producer.report.rendering import render
from producer.report.typeset import Typesetter
from worker.kinds.sweep.design import Answers, Batch

MAX_SHOWN = 1000  # answers.csv has them all.


def findings(run: StoredRun, folder: Path) -> Markup:
    answers, like, sweep = answers_of(run), Like.of(run), Batch.of(run.spec).sweeps[0]
    typed, formulas = Typesetter().typed, sweep.grader.answers is Answers.LATEX
    return render(
        "solve",
        summary=wording.summary(answers, like, Batch.of(run.spec)),
        settings=wording.settings_line(sweep, like),
        agreement=wording.agreement_table(answers, like),
        answers=answers[:MAX_SHOWN],
        more=len(answers) > MAX_SHOWN,
        typed=typed,
        said=lambda answer: typed(f"${answer}$" if formulas and {*answer} & {*"\\^_"} else answer),
    )
