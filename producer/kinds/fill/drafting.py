"""Turns the options of `fill` into a run, and those of `resume` into its changes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from models.billing.money import dollars
from models.errors import UserError
from models.plural import counted
from models.spec import Kind, ModelSpec, RunSpec
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.inputs.lean import lean_limits
from producer.kinds.contract import Draft, Estimate, Revision
from producer.kinds.fill.gathering import gather
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import estimate, reservation
from producer.kinds.roles.prompts import checked_prompts
from producer.run_options import Endpoint
from worker.kinds.fill.params import FillParams, Layout
from worker.kinds.fill.state import QUESTION_CHARACTERS
from worker.kinds.fill.workload import Workload
from worker.proof.lean.prover import CONTEXT_BYTES
from worker.proof.lean.records import ProverParams
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.stop import Stop
from worker.tools.lean.setup import MODULES, Module
from worker.tools.lean.sources import code_of
from worker.tools.lean.surveys import survey

FREE_REPLIES = 40  # For one hole, where no money would end the work.
ESTIMATED_REPLIES = 20  # For one hole, at the high end of an estimate.
WARNINGS = 10  # Of what does not compile. The report has it all.

_HOLE = re.compile(r"\b(?:sorry|admit)\b")


@dataclass(frozen=True)
class FillOptions:
    path: Path
    lean_project: Path | None = None
    only: Sequence[str] = ()
    benchmark: bool = False
    answers: bool = False
    no_model: bool = False
    budget_each: Decimal | None = None
    attempts: int | None = None
    depth: int | None = None
    split_first: bool = False
    lean_seconds: int | None = None
    lean_memory: int | None = None
    prompts: Path | None = None


def _prover(flags: FillOptions, model: ModelSpec | None) -> ProverParams:
    free = model and (model.tariff.free or model.simulated)
    given = {"attempts": flags.attempts or (FREE_REPLIES if free else None), "depth": flags.depth}
    return ProverParams(
        split_first=flags.split_first, **{name: it for name, it in given.items() if it is not None}
    )


def _surveyed(params: FillParams, modules: Sequence[Module]) -> FillParams:
    surveyed = params.surveyed(survey(params.survey_request, None, lambda: modules, Stop()).files)
    if fault := Workload(surveyed).fault:
        raise UserError(fault)
    return surveyed


def _prompt_bytes(params: FillParams) -> int:
    return min(max(len(each.raw.encode()) for each in params.files), CONTEXT_BYTES)


def _check_share(params: FillParams, models: Mapping[str, ModelSpec]) -> None:
    if params.cast and params.budget_each is not None:
        call = reservation(params.cast.parts[Role.FORMALIZER], models, _prompt_bytes(params))
        if params.budget_each < call:
            raise UserError(
                f"One call may cost {dollars(call)}. Raise --budget-each to that, or lower --max-tokens."
            )


def _estimate(work: Workload, models: Mapping[str, ModelSpec]) -> Estimate:
    params = work.params
    holes = sum(map(work.is_for_model, work.holes))
    if params.surveys is None:
        holes = sum(len(_HOLE.findall(code_of(each))) for each in work.sources)
    notes = [
        f"{params.name} has {counted(holes, 'hole')} to prove. Automation tries each first, for nothing."
    ]
    if params.cast is None:
        return Estimate({}, (Decimal(0), Decimal(0)), {}, notes)
    replies = params.prover.attempts or ESTIMATED_REPLIES
    if not params.prover.attempts:
        notes.append(
            f"High is for {replies} replies a hole. A hard one goes on until its share of the cap is spent."
        )
    calls = {Role.FORMALIZER: (0, holes * replies)} | ({Role.CHECKER: (0, holes)} if params.answers else {})
    cost = estimate(params.cast, models, calls, _prompt_bytes(params), notes, lanes=holes)
    most = cost.usd[1] if params.budget_each is None else min(cost.usd[1], holes * params.budget_each)
    return replace(cost, usd=(cost.usd[0], most))


def _warnings(work: Workload) -> list[str]:
    shown = [f"{each.label} is left out. {each.message}" for each in work.broken[:WARNINGS]]
    if more := len(work.broken[WARNINGS:]):
        shown.append(f"{more:,} more are left out too. The report lists them.")
    if not work.params.answers and (asking := sum(bool(hole.blanks) for hole in work.holes)):
        shown.append(
            f"No model is asked for {counted(asking, 'hole')} whose goal needs an answer. Add --answers."
        )
    return shown


def draft(context: Context, flags: FillOptions, choices: Choices, endpoint: Endpoint) -> Draft:
    """The draft of a fill. On a fleet this machine may have no Lean, so a worker surveys the files first."""
    found = gather(flags.path, flags.lean_project, flags.only, context.settings.results)
    prompts, cast, models = checked_prompts(flags.prompts), None, dict[str, ModelSpec]()
    if not flags.no_model:
        cast, models = build_cast(
            context, choices, [Role.FORMALIZER, *[Role.CHECKER] * flags.answers], endpoint
        )
    params = FillParams(
        name=flags.path.resolve().name if flags.path.is_dir() else flags.path.name,
        layout=found.layout,
        files=found.files,
        only=found.only,
        benchmark=flags.benchmark or found.layout is Layout.STATEMENTS,
        answers=flags.answers,
        project=found.project,
        limits=lean_limits(flags.lean_seconds, flags.lean_memory),
        modules={each.path: each.name for each in found.modules},
        cast=cast,
        prover=_prover(flags, models[cast.part(Role.FORMALIZER).model] if cast else None),
        budget_each=flags.budget_each,
    )
    if not params.files:
        raise UserError(f"--only {', '.join(found.only)} names nothing in {flags.path}. Check its spelling.")
    _check_share(params, models)
    work = Workload(params if context.settings.broker_url else _surveyed(params, found.modules))
    reserve = Decimal(0)
    if cast and flags.answers:  # So that the last proofs' answers can still be judged.
        answers = max(sum(bool(hole.blanks) for hole in work.holes), len(params.files))
        reserve = answers * reservation(cast.parts[Role.CHECKER], models, QUESTION_CHARACTERS)
    return Draft(
        params.name,
        RunSpec(kind=Kind.FILL, models=models, prompts=prompts, tools=("lean",), params=work.params.stored()),
        _estimate(work, models),
        items={MODULES: [each.stored() for each in found.modules]} if found.modules else {},
        reserve=reserve,
        winds_down=True,  # So that at the cap, the gate still sees the proofs that were paid for.
        warnings=_warnings(work),
    )


def revise(context: Context, run: StoredRun, given: dict[str, Any]) -> Revision:
    params = FillParams.model_validate(run.spec.params)
    if params.cast is None and given.keys() & {"budget_each", "attempts"}:
        raise UserError(f"Run {run.id} asks no model. Fill its files again, without --no-model.")
    seconds, gigabytes = (
        given.get("lean_seconds", params.limits.seconds),
        given.get("lean_memory", params.limits.gigabytes),
    )
    changes = {
        "budget_each": given.get("budget_each", params.budget_each),
        "prover": params.prover.model_copy(
            update={"attempts": given.get("attempts", params.prover.attempts)}
        ),
        "limits": lean_limits(seconds, gigabytes),
    }
    _check_share(params := params.model_copy(update=changes), run.spec.models)
    return Revision(run.spec.model_copy(update={"params": params.stored()}))
