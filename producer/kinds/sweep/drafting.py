"""Turns the options of `sweep` into a run that is ready to be stored."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from itertools import chain, repeat

from models.billing.money import dollars
from models.config.catalog import Catalog
from models.errors import UserError
from models.exchange import OFF
from models.frozen import Json
from models.sampling import SETTINGS
from models.spec import Kind, ModelSpec, RunSpec
from producer.context import Context
from producer.kinds.contract import Draft
from producer.kinds.sweep.data_sets import suites
from producer.kinds.sweep.options import graders, requests
from producer.kinds.sweep.options.choices import (
    COUNTDOWN_SIZES,
    DEFAULT_TIER,
    MAX_ITEMS,
    MAX_SWEEPS,
    SweepOptions,
    shipped,
)
from producer.kinds.sweep.options.estimate import estimate
from producer.kinds.sweep.results.labels import run_title
from producer.run_options import Endpoint
from worker.kinds.sweep import judging
from worker.kinds.sweep.design import Answers, Arm, Batch, Grader, Guard, Item, Select, StopRule, Sweep
from worker.proof.roles.cast import largest_cap

BLOCK_ITEMS = 10  # An adaptive cap moves after each block of this many items.
LEAST_AT_ONCE = 2  # Calls whose worst case must fit the budget, or a sweep would pause after its first.
CAP_STEP = 1000  # A cap that the budget sets is a multiple of this, which leaves a little for the prompt.
MAX_TRIALS = 1_000_000  # Items times repeats, over the whole batch.
MAX_ARMS = 64  # The bootstrap compares every pair of arms in every resample.


def check_arm(arm: Arm, model: ModelSpec) -> Arm:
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
    return arm


def parse_arms(names: Sequence[str], ladder: Sequence[int], model: ModelSpec) -> list[Arm]:
    presets = shipped()["presets"]
    expanded = [arm for name in names for arm in presets.get(name.lower(), [name])]
    expanded += [f"think{budget}x1" for budget in ladder]
    return [check_arm(Arm.parse(name, model.default_effort), model) for name in expanded]


def _default_cap(model: ModelSpec, budget: Decimal) -> tuple[int, int]:
    """The default cap within the model's limits, and the one that the budget leaves of it."""
    tiers = shipped()["tiers"]
    wanted = min(tiers[DEFAULT_TIER]["cap"], largest_cap(model))
    reserved = LEAST_AT_ONCE * model.tariff.worst_case(datetime.now(UTC), 0, wanted)
    afforded = int(wanted * budget / reserved) // CAP_STEP * CAP_STEP if reserved > budget else wanted
    return wanted, min(wanted, max(afforded, tiers["edge"]["cap"]))


def _lowered_cap(flags: SweepOptions, model: ModelSpec, budget: Decimal) -> Iterator[str]:
    wanted, cap = _default_cap(model, budget)
    if cap < wanted and not (flags.tier or flags.max_tokens):
        yield (
            f"The output cap of {model.alias} is {cap:,} tokens, not {wanted:,}, since one such call could "
            f"take over half of the {dollars(budget)} budget. For problems that need long thought, raise "
            f"--budget or pass --tier {DEFAULT_TIER}."
        )


def _guard(flags: SweepOptions, model: ModelSpec, budget: Decimal) -> Guard:
    tiers = shipped()["tiers"]
    if (tier := tiers.get(flags.tier or DEFAULT_TIER)) is None:
        raise UserError(f"Unknown tier {flags.tier!r}. Use one of: {', '.join(tiers)}.")
    if (flags.max_tokens or 0) > model.max_output:
        raise UserError(f"{model.alias} writes at most {model.max_output:,} tokens. Lower --max-tokens.")
    usual = min(tier["cap"], model.max_output) if flags.tier else _default_cap(model, budget)[1]
    cap = flags.max_tokens or usual
    floor = cap if tier["floor"] == tier["cap"] else min(cap, tier["floor"])
    return Guard(
        cap=cap, floor=floor, ceiling=model.max_output, block=BLOCK_ITEMS if flags.adaptive_cap else None
    )


def check_stop(stop: StopRule, grader: Grader) -> None:
    if stop is StopRule.VERIFY and grader.answers is not Answers.COUNTDOWN:
        raise UserError(
            "--stop verify would have to read the answer key; only Countdown can be checked without one. "
            "Use streak, decided or none."
        )


def selection(select: Select | None, scorer: str | None, stop: StopRule | None) -> Select | None:
    """How an arm is to select, by flags that are None if left out. A scorer is there to select."""
    chosen = select or (Select.SCORE if scorer else None)
    if chosen == Select.SCORE and stop not in (None, StopRule.NONE):
        raise UserError("Best of n reads all its samples. Leave out --stop, or give --select vote.")
    return chosen


def item_count(wanted: int | None, suite: str, available: int) -> int:
    if not wanted and available > MAX_ITEMS:
        raise UserError(
            f"The {suite} suite has {available:,} items; the limit is {MAX_ITEMS:,}. Choose some with --n."
        )
    return min(wanted or available, available)


def too_few_items(wanted: int | None, sweep: Sweep) -> Iterator[str]:
    """A warning, if the sweep has fewer items than --n asked for."""
    if wanted and wanted > sweep.items:
        yield f"The {sweep.suite} suite has only {sweep.items:,} items; using all of them."


def _sweep(
    flags: SweepOptions, model: ModelSpec, arms: list[Arm], suite: suites.Suite, budget: Decimal
) -> Sweep:
    check_stop(flags.stop, suite.grader)
    if flags.select is Select.SCORE and not flags.scorer:
        raise UserError("--select score needs a score for each reply. Give a command with --scorer.")
    typed_stop = flags.stop if "stop" in flags.model_fields_set else None
    return Sweep(
        **flags.model_dump(
            include={"name", "suite", "seed", "repeats", "stop", "ties", "independent", *SETTINGS}
        ),
        select=selection(flags.select, flags.scorer, typed_stop) or Select.VOTE,
        system=requests.system_prompt(flags.system),
        shots=suite.shots,
        scorer=graders.tried_scorer(flags.scorer, Item(**suite.items[0])) if flags.scorer else (),
        model=model.alias,
        source=suite.source,
        items=item_count(flags.n, flags.suite, len(suite.items)),
        arms=tuple(dict.fromkeys(arms)),
        guard=_guard(flags, model, budget),
        grader=suite.grader,
        rates=model.tariff.period(datetime.now(UTC)).rates,
    )


def checked_batch(sweeps: Sequence[Sweep], cues: Json) -> Batch:
    batch = Batch(sweeps=tuple(sweeps), cues=cues)
    if batch.trials > MAX_TRIALS:
        raise UserError(f"Items times repeats may be at most {MAX_TRIALS:,}. Lower --n or --repeats.")
    if len(sweeps) > MAX_SWEEPS:
        raise UserError(f"A run holds at most {MAX_SWEEPS} sweeps. Start another, and compare the two.")
    if any(len(sweep.arms) > MAX_ARMS for sweep in sweeps):
        raise UserError(f"A sweep compares at most {MAX_ARMS} arms. Name fewer.")
    return batch


def _judge(context: Context, name: str, swept: Sequence[ModelSpec], endpoint: Endpoint) -> ModelSpec:
    """The judge's model. The endpoint options describe it only if it is no model of the catalogue."""
    if same := next((model for model in swept if model.alias == name), None):
        return same
    return context.model(name, None if name in Catalog(context.config).aliases() else endpoint)


def _suites(chosen: Sequence[SweepOptions], judges: Mapping[str | None, ModelSpec]) -> list[suites.Suite]:
    """Each sweep's suite. Sweeps that differ only in their model share one."""

    @cache
    def load(flags: SweepOptions) -> suites.Suite:
        judge = judges.get(flags.judge)
        return suites.load(flags, graders.judged_by(judge) if judge else None)

    return [load(flags.model_copy(update={"model": None})) for flags in chosen]


def _warnings(
    flags: SweepOptions, model: ModelSpec, sweep: Sweep, suite: suites.Suite, budget: Decimal
) -> Iterator[str]:
    yield from suite.warnings
    yield from _lowered_cap(flags, model, budget)
    yield from too_few_items(flags.n, sweep)
    yield from requests.unsent(sweep, model, typed="temperature" in flags.model_fields_set)
    yield from requests.turn_warnings(sweep, model, suite.items[: sweep.items])


def draft(
    context: Context,
    chosen: Sequence[SweepOptions],
    endpoint: Endpoint,
    budget: Decimal | None = None,
    ready: tuple[ModelSpec, suites.Suite] | None = None,
) -> Draft:
    """The run of these sweeps. For a single one, the caller may have its model and its suite `ready`."""
    budget = context.config.defaults.budget if budget is None else budget
    models = [ready[0]] if ready else [context.model(flags.model, endpoint) for flags in chosen]
    # Arms are checked before any suite is downloaded.
    arms = [
        parse_arms(flags.arms or (() if flags.ladder else ("e1",)), flags.ladder, model)
        for flags, model in zip(chosen, models, strict=True)
    ]
    judges: dict[str | None, ModelSpec] = {
        flags.judge: _judge(context, flags.judge, models, endpoint)
        for flags in chosen
        if flags.judge and flags.suite not in COUNTDOWN_SIZES
    }
    loaded = [ready[1]] if ready else _suites(chosen, judges)
    batch = checked_batch(list(map(_sweep, chosen, models, arms, loaded, repeat(budget))), shipped()["cues"])
    items = {suite.source.key: suite.items for suite in loaded}
    spec = RunSpec(
        kind=Kind.SWEEP,
        models={model.alias: model for model in (*models, *judges.values())},
        prompts={suite.source.key: suite.template for suite in loaded}
        | ({judging.TEMPLATE: shipped()["prompts"]["judging"]} if judges else {}),
        params=batch.stored(),
    )
    warnings = map(_warnings, chosen, models, batch.sweeps, loaded, repeat(budget))
    return Draft(
        title=run_title(batch.sweeps),
        spec=spec,
        estimate=estimate(batch, spec.models, items),
        items=items,
        warnings=[*dict.fromkeys(chain.from_iterable(warnings))],
    )
