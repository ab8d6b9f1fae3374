"""Turns choices into a run, and extends one that exists."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from typing import Any

from models.config.catalog import Catalog
from models.errors import UserError
from models.exchange import OFF
from models.frozen import Json
from models.sampling import SETTINGS
from models.spec import Kind, ModelSpec, RunSpec
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Draft, Revision
from producer.kinds.sweep import graders, requests, suites
from producer.kinds.sweep.choices import COUNTDOWN_SIZES, MAX_ITEMS, SweepFlags, shipped
from producer.kinds.sweep.estimate import estimate
from producer.run_options import Endpoint
from producer.text.terminal import console
from worker.kinds.sweep import judging
from worker.kinds.sweep.design import Answers, Arm, Batch, Grader, Guard, Item, StopRule, Sweep

BLOCK_ITEMS = 10  # An adaptive cap moves after each block of this many items.
MAX_TRIALS = 1_000_000  # Items times repeats, over the whole batch.
MAX_ARMS = 64  # The bootstrap compares every pair of arms in every resample.


def _arms(names: Sequence[str], ladder: Sequence[int], model: ModelSpec) -> list[Arm]:
    presets = shipped()["presets"]
    expanded = [arm for name in names for arm in presets.get(name.lower(), [name])]
    expanded += [f"think{budget}x1" for budget in ladder]
    arms = [Arm.parse(name, model.default_effort) for name in expanded]
    for arm in arms:
        if arm.effort not in model.efforts:
            raise UserError(
                f"{model.alias} has no effort {arm.effort!r}, which the arm {arm.name} needs. "
                f"Choose --arms from its efforts: {', '.join(model.efforts)}."
            )
        if arm.budget and (not model.can_force_thinking or arm.effort == OFF):
            raise UserError(
                f"{model.alias} cannot be held to a thinking budget; that takes a thinking model on "
                "llama.cpp or vLLM. Compare efforts instead, with --arms effort-curve."
            )
        if arm.budget and arm.budget > model.max_output:
            raise UserError(f"{model.alias} writes at most {model.max_output:,} tokens. Lower {arm.name}.")
    return arms


def _guard(choices: SweepFlags, model: ModelSpec) -> Guard:
    tiers = shipped()["tiers"]
    if choices.tier not in tiers:
        raise UserError(f"Unknown tier {choices.tier!r}. Use one of: {', '.join(tiers)}.")
    if (choices.max_tokens or 0) > model.max_output:
        raise UserError(f"{model.alias} writes at most {model.max_output:,} tokens. Lower --max-tokens.")
    tier = tiers[choices.tier]
    cap = choices.max_tokens or min(tier["cap"], model.max_output)
    floor = cap if tier["floor"] == tier["cap"] else min(cap, tier["floor"])
    return Guard(
        cap=cap, floor=floor, ceiling=model.max_output, block=BLOCK_ITEMS if choices.adaptive_cap else None
    )


def check_stop(stop: StopRule, grader: Grader) -> None:
    if stop is StopRule.VERIFY and grader.answers is not Answers.COUNTDOWN:
        raise UserError(
            "--stop verify would have to read the answer key; only Countdown can be checked without one. "
            "Use streak, decided or none."
        )


def _item_count(wanted: int | None, suite: str, available: int) -> int:
    if not wanted and available > MAX_ITEMS:
        raise UserError(
            f"The {suite} suite has {available:,} items; the limit is {MAX_ITEMS:,}. Choose some with --n."
        )
    if wanted and wanted > available:
        console(stderr=True).print(f"The {suite} suite has only {available:,} items; using all of them.")
    return min(wanted or available, available)


def _sweep(choices: SweepFlags, model: ModelSpec, arms: list[Arm], suite: suites.Suite) -> Sweep:
    check_stop(choices.stop, suite.grader)
    return Sweep(
        **choices.model_dump(include={"suite", "seed", "repeats", "stop", "ties", "independent", *SETTINGS}),
        system=requests.system_prompt(choices.system),
        shots=suite.shots,
        scorer=graders.tried_scorer(choices.scorer, Item(**suite.items[0])) if choices.scorer else (),
        model=model.alias,
        source=suite.source,
        items=_item_count(choices.n, choices.suite, len(suite.items)),
        arms=tuple(dict.fromkeys(arms)),
        guard=_guard(choices, model),
        grader=suite.grader,
        rates=model.tariff.period(datetime.now(UTC)).rates,
    )


def _batch(sweeps: Sequence[Sweep], cues: Json) -> Batch:
    batch = Batch(sweeps=tuple(sweeps), cues=cues)
    if batch.trials > MAX_TRIALS:
        raise UserError(f"Items times repeats may be at most {MAX_TRIALS:,}. Lower --n or --repeats.")
    if any(len(sweep.arms) > MAX_ARMS for sweep in sweeps):
        raise UserError(f"A sweep compares at most {MAX_ARMS} arms. Name fewer.")
    return batch


def _stored(items: list[Item]) -> list[Json]:
    return [item.model_dump(mode="json", exclude_defaults=True) for item in items]


def _judge(context: Context, name: str, swept: Sequence[ModelSpec], endpoint: Endpoint) -> ModelSpec:
    """--base-url and its kin describe the judge only if it is no model of the catalogue."""
    if same := next((model for model in swept if model.alias == name), None):
        return same
    return context.model(name, None if name in Catalog(context.config).aliases() else endpoint)


def _suites(chosen: Sequence[SweepFlags], judges: Mapping[str | None, ModelSpec]) -> list[suites.Suite]:
    """Sweeps that differ only in their model share one."""

    @cache
    def load(choices: SweepFlags) -> suites.Suite:
        judge = judges.get(choices.judge)
        return suites.load(choices, graders.judged_by(judge) if judge else None)

    return [load(choices.model_copy(update={"model": None})) for choices in chosen]


def _warnings(choices: SweepFlags, model: ModelSpec, sweep: Sweep, suite: suites.Suite) -> Iterator[str]:
    yield from suite.warnings
    yield from requests.unsent(sweep, model, typed="temperature" in choices.model_fields_set)
    yield from requests.turn_warnings(sweep, model, suite.items[: sweep.items])


def draft(context: Context, chosen: Sequence[SweepFlags], endpoint: Endpoint) -> Draft:
    models = [context.model(choices.model, endpoint) for choices in chosen]
    # Arms are checked before any suite is downloaded.
    arms = [
        _arms(choices.arms or (() if choices.ladder else ("e1",)), choices.ladder, model)
        for choices, model in zip(chosen, models, strict=True)
    ]
    judges: dict[str | None, ModelSpec] = {
        choices.judge: _judge(context, choices.judge, models, endpoint)
        for choices in chosen
        if choices.judge and choices.suite not in COUNTDOWN_SIZES
    }
    loaded = _suites(chosen, judges)
    batch = _batch(list(map(_sweep, chosen, models, arms, loaded)), shipped()["cues"])
    items = {suite.source.key: suite.items for suite in loaded}
    spec = RunSpec(
        kind=Kind.SWEEP,
        models={model.alias: model for model in (*models, *judges.values())},
        prompts={suite.source.key: suite.template for suite in loaded}
        | ({judging.TEMPLATE: shipped()["prompts"]["judging"]} if judges else {}),
        params=batch.stored(),
    )
    names = ", ".join(dict.fromkeys(sweep.suite for sweep in batch.sweeps))
    return Draft(
        title=f"{names} on {', '.join(dict.fromkeys(model.alias for model in models))}",
        spec=spec,
        estimate=estimate(batch, spec.models, items),
        items=items,
        warnings=[*dict.fromkeys(chain.from_iterable(map(_warnings, chosen, models, batch.sweeps, loaded)))],
    )


def _extended(sweep: Sweep, given: Json, run: StoredRun, grown: dict[str, list[Json]]) -> Sweep:
    """Puts any longer list of puzzles into `grown`."""
    more = SweepFlags.from_user(
        {"suite": sweep.suite, "n": sweep.items, "repeats": sweep.repeats} | given, "resume"
    )
    assert more.n is not None
    for flag, wanted, held in (("n", more.n, sweep.items), ("repeats", more.repeats, sweep.repeats)):
        if wanted < held:
            raise UserError(f"This sweep already has --{flag} {held}, and can only grow. Give the new total.")
    source, available = sweep.source, sum(1 for _ in run.items(sweep.source.key))
    if sweep.suite in COUNTDOWN_SIZES and more.n > sweep.items:
        puzzles = suites.countdown_items(sweep.suite, sweep.seed, more.n, run.spec.prompts[source.key])
        grown[source.key], available = _stored(puzzles), len(puzzles)
        source = source.model_copy(update={"data_sha256": suites.items_hash(puzzles)})
    arms = [*sweep.arms, *_arms(more.arms, more.ladder, run.spec.models[sweep.model])]
    return sweep.model_copy(
        update={
            "source": source,
            "items": _item_count(more.n, sweep.suite, available),
            "repeats": more.repeats,
            "arms": tuple(dict.fromkeys(arms)),
            "stop": more.stop if "stop" in given else sweep.stop,
        }
    )


def revise(run: StoredRun, given: dict[str, Any]) -> Revision:
    """Only ever asks for more, so every sample already bought or on its way is still read."""
    batch = Batch.of(run.spec)
    grown: dict[str, list[Json]] = {}
    sweeps = [_extended(sweep, given, run, grown) for sweep in batch.sweeps]
    return Revision(run.spec.model_copy(update={"params": _batch(sweeps, batch.cues).stored()}), grown)
