"""Turns the options of `solve` into a run that is ready to be stored."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from models.spec import Kind
from producer.context import Context
from producer.kinds.contract import Draft
from producer.kinds.solve import questions
from producer.kinds.solve.advised import Advised
from producer.kinds.solve.wording import settings_line
from producer.kinds.sweep import drafting
from producer.kinds.sweep.options.choices import SweepOptions
from producer.run_options import Endpoint
from worker.kinds.sweep.design import Batch


def draft(
    context: Context,
    path: Path,
    given: Json,
    endpoint: Endpoint,
    budget: Decimal | None = None,
    advised: Advised | None = None,
) -> Draft:
    if advised:
        model = advised.model(context, given.get("model"), endpoint)
        chosen = advised.flags(model, given)
    else:
        model = context.model(given.get("model"), endpoint)
        chosen = {"arms": f"{model.default_effort}x1"} | given
    flags = SweepOptions.from_user(chosen | {"suite": path.name, "data": path}, "Options")
    if len({*drafting.parse_arms(flags.arms, (), model)}) != 1:
        raise UserError("A solve takes one arm, such as --arms lowx4. `producer sweep` compares several.")
    template, answers = (advised.template, advised.sweep.grader.answers) if advised else (None, None)
    suite = questions.load(flags, template, answers)
    if advised and not flags.few_shot:
        suite = replace(suite, shots=advised.sweep.shots)
    swept = drafting.draft(context, [flags], endpoint, budget, ready=(model, suite))
    (sweep,) = Batch.of(swept.spec).sweeps
    like = advised.like(sweep, model, given) if advised else None
    likely = advised.likely_usd(sweep) if advised and like and not like.changed else None
    low, high = swept.estimate.usd
    return replace(
        swept,
        spec=swept.spec.model_copy(update={"kind": Kind.SOLVE}),
        estimate=replace(
            swept.estimate,
            usd=(min(low, likely or low), high),
            likely=min(likely, high) if likely else None,
            notes=swept.estimate.notes[:1],  # The rest is on telling arms apart.
            extra={"questions": sweep.items, "like": like and like.stored()},
        ),
        material={"like": like.stored()} if like else {},
        warnings=[*swept.warnings, *(advised.warnings(like) if advised and like else ())],
        preview=settings_line(sweep, like),
    )
