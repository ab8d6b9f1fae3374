"""Turns the options of `optimize` into a run that is ready to be stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from models.spec import Kind, ModelSpec, RunSpec
from producer.context import Context
from producer.inputs.documents import read_problem
from producer.kinds.contract import Draft, Estimate
from producer.kinds.optimize import inputs
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import estimate
from producer.kinds.roles.lab import lab_for
from producer.kinds.roles.preview import showing_problem
from producer.kinds.roles.prompts import checked_prompts
from producer.run_options import Endpoint
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.planner import MAX_AUTO_ROUNDS, STALLED_ROUNDS
from worker.kinds.optimize.verifier import MAX_DRAFTS
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.tools import ON_A_CORE

SHOWN_START = 2_000  # Characters of the user's object that a prompt holds.


@dataclass(frozen=True)
class OptimizeOptions:
    problem: Path
    verifier: Path | None = None
    minimize: bool = False
    start: Path | None = None
    target: str | None = None
    hints: Sequence[str] = ()
    explorers: int | None = None
    rounds: int | str | None = None
    reruns: int | None = None
    program_seconds: int | None = None
    verifier_seconds: int | None = None
    prompts: Path | None = None


def roles_for(verifier: str | None) -> list[Role]:
    return [Role.EXPLORER] if verifier else [Role.FORMALIZER, Role.HUNTER, Role.EXPLORER]


def _estimate(params: OptimizeParams, models: Mapping[str, ModelSpec]) -> Estimate:
    fewest = 1 if params.target else params.rounds or STALLED_ROUNDS
    rounds = fewest, params.rounds or MAX_AUTO_ROUNDS
    calls = dict.fromkeys(roles_for(params.verifier), (1, MAX_DRAFTS))
    calls[Role.EXPLORER] = params.explorers * rounds[0], params.explorers * rounds[1]
    notes = [f"Each call brings a program, which runs for up to {params.lab.seconds} s. Reruns are free."]
    if not params.rounds:
        notes.append(f"With no --rounds, it ends at the cap, or once {STALLED_ROUNDS} rounds gain nothing.")
    return estimate(params.cast, models, calls, inputs.prompt_bytes(params), notes, lanes=params.explorers)


def draft(context: Context, flags: OptimizeOptions, choices: Choices, endpoint: Endpoint) -> Draft:
    problem, prompts = read_problem(flags.problem), checked_prompts(flags.prompts)
    source = inputs.read_verifier(flags.verifier) if flags.verifier else None
    start = inputs.read_start(flags.start) if flags.start else None
    cast, models = build_cast(context, choices, roles_for(source), endpoint)
    sizes = {name: getattr(flags, name) for name in ("explorers", "rounds", "reruns", "verifier_seconds")}
    params = OptimizeParams(
        problem=problem.text,
        cast=cast,
        choices=choices,
        lab=lab_for(0, flags.program_seconds),
        verifier=source,
        minimize=flags.minimize,
        start=" ".join((start or "").split())[:SHOWN_START],
        target=None if flags.target is None else inputs.read_target(flags.target),
        hints=inputs.read_hints(flags.hints, 1),
        **{name: size for name, size in sizes.items() if size not in (None, "auto")},
    )
    cost, warnings = _estimate(params, models), []
    if flags.verifier and source:
        score = inputs.try_verifier(params.verifier_of(source), flags.verifier, start)
        if score is not None:
            cost = replace(cost, notes=(*cost.notes, f"The object of --start scores {score}."))
        if params.reached(score):
            way = "maximized" if params.minimize else "minimized, with --minimize"
            warnings.append(f"The object of --start already reaches the target. Is the score to be {way}?")
    spec = RunSpec(
        kind=Kind.OPTIMIZE, models=models, prompts=prompts, tools=ON_A_CORE, params=params.stored()
    )
    material = {"start": start} if start else {}
    # At the cap it winds down, so that the programs that were paid for still run.
    drafted = Draft(flags.problem.name, spec, cost, material=material, winds_down=True, warnings=warnings)
    return showing_problem(drafted, problem)
