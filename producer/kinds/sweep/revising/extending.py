"""What `resume` may add to a sweep: items, repeats, arms, a model, or a higher cap."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime

from models.errors import UserError
from models.frozen import Json
from models.spec import ModelSpec
from models.store import sample_calls
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Revision
from producer.kinds.sweep.data_sets import puzzles
from producer.kinds.sweep.drafting import check_arm, checked_batch, item_count, parse_arms, too_few_items
from producer.kinds.sweep.options import requests
from producer.kinds.sweep.options.choices import COUNTDOWN_SIZES, SweepOptions, listed
from producer.kinds.sweep.results.figures import names
from producer.kinds.sweep.results.labels import run_title
from producer.run_options import Endpoint
from worker.kinds.sweep.design import Arm, Batch, Guard, Sweep
from worker.kinds.sweep.trial import ROLE, SECOND_STEP

_OF_THE_MODEL = {"model", "rates", "guard", "raised_caps", "arms"}


@dataclass
class _Additions:
    """What a revision holds besides its sweeps."""

    models: dict[str, ModelSpec]
    items: dict[str, list[Json]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def _grown(sweep: Sweep, more: SweepOptions, run: StoredRun, added: _Additions) -> Sweep:
    items = more.n or sweep.items
    repeats = more.repeats if "repeats" in more.model_fields_set else sweep.repeats
    for flag, wanted, held in (("n", items, sweep.items), ("repeats", repeats, sweep.repeats)):
        if wanted < held:
            raise UserError(f"This sweep already has --{flag} {held}, and can only grow. Give the new total.")
    source, available = sweep.source, sum(1 for _ in run.items(sweep.source.key))
    if sweep.suite in COUNTDOWN_SIZES and items > sweep.items:
        added.items[source.key] = puzzles.items(sweep.suite, sweep.seed, items, run.spec.prompts[source.key])
        source = source.model_copy(update={"data_sha256": puzzles.sha256(added.items[source.key])})
        available = items
    items = item_count(items, sweep.suite, available)
    stop = more.stop if "stop" in more.model_fields_set else sweep.stop
    return sweep.model_copy(update={"source": source, "items": items, "repeats": repeats, "stop": stop})


def _with_arms(sweep: Sweep, more: SweepOptions, added: _Additions) -> Sweep:
    model = added.models[sweep.model]
    arms = (*sweep.arms, *parse_arms(more.arms, more.ladder, model))
    extended = sweep.model_copy(update={"arms": tuple(dict.fromkeys(arms))})
    added.notices += {*requests.unsent(extended, model)} - {*requests.unsent(sweep, model)}
    return extended


def _possible(arms: Sequence[Arm], model: ModelSpec) -> Iterator[Arm]:
    for arm in arms:
        with suppress(UserError):
            yield check_arm(
                arm.model_copy(update={"effort": model.default_effort}) if arm.budget else arm, model
            )


def _on_model(sweep: Sweep, model: ModelSpec, more: SweepOptions, added: _Additions) -> Sweep:
    """The sweep on another model: the same items, prompt, rules and caps, as far as that allows."""
    arms = parse_arms(more.arms, more.ladder, model)
    if not arms and not (arms := list(_possible(sweep.arms, model))):
        efforts = ", ".join(model.efforts)
        raise UserError(
            f"{model.alias} has none of the sweep's efforts. Give --arms from its own: {efforts}."
        )
    if not (more.arms or more.ladder) and (lost := {a.name for a in sweep.arms} - {a.name for a in arms}):
        added.notices.append(f"{model.alias} cannot run {names(sorted(lost))}, and gets the other arms.")
    most, guard = model.max_output, sweep.guard
    if most < max([guard.cap, *sweep.raised_caps.values()]):
        added.notices.append(f"{model.alias} writes at most {most:,} tokens, so its cap is lower.")
    new = sweep.model_copy(
        update={
            "model": model.alias,
            "arms": tuple(dict.fromkeys(arms)),
            "rates": model.tariff.period(datetime.now(UTC)).rates,
            "guard": Guard(
                cap=min(guard.cap, most), floor=min(guard.floor, most), ceiling=most, block=guard.block
            ),
            "raised_caps": {readers: min(cap, most) for readers, cap in sweep.raised_caps.items()},
        }
    )
    added.notices += requests.unsent(new, model)
    return new


def _for_model(
    sweeps: Sequence[Sweep], model: ModelSpec, more: SweepOptions, added: _Additions
) -> list[Sweep]:
    """A new sweep for each suite, seed and setting that the model lacks. Giving it twice adds nothing."""
    designs: dict[str, list[Sweep]] = {}
    for sweep in sweeps:
        designs.setdefault(sweep.model_dump_json(exclude=_OF_THE_MODEL), []).append(sweep)
    lacking = [alike[0] for alike in designs.values() if all(sweep.model != model.alias for sweep in alike)]
    had = [_with_arms(sweep, more, added) if sweep.model == model.alias else sweep for sweep in sweeps]
    return had + [_on_model(sweep, model, more, added) for sweep in lacking]


def _cuts(run: StoredRun, sweeps: Sequence[Sweep]) -> dict[tuple[int, str], int]:
    """For each sweep's pools that have a reply: the highest cap that cut one off, or else 0."""
    budgeted = {(number, s.pool(arm)) for number, s in enumerate(sweeps) for arm in s.arms if arm.budget}
    found: dict[tuple[int, str], int] = {}
    with run.database.read() as tx:
        for lane, key, cut_at in sample_calls.endings(tx, run.id, ROLE):
            pool = int(lane.partition("/")[0]), key.partition("/")[0]
            meant = pool in budgeted and not key.endswith(SECOND_STEP)
            found[pool] = max(found.get(pool, 0), 0 if meant else cut_at)
    return found


def one_cap(given: Sequence[str]) -> int:
    """What `resume --max-tokens` asks for."""
    if len(given) > 1 or not given[0].isascii() or not given[0].isdecimal() or len(given[0]) > 9:
        raise UserError("For a sweep or a solve, --max-tokens takes one number, such as 65536.")
    return int(given[0])


def _raised(sweeps: Sequence[Sweep], given: Sequence[str], run: StoredRun, added: _Additions) -> list[Sweep]:
    """The sweeps under a higher cap. A cut pool is drawn again whole, lest short replies be favoured."""
    cap, cuts, raised, again = one_cap(given), _cuts(run, sweeps), [], []
    for number, sweep in enumerate(sweeps):
        caps = dict(sweep.raised_caps)
        for arm in sweep.arms:
            cut_at = cuts.get((number, sweep.pool(arm)))
            if cut_at != 0 and cap > (cut_at or sweep.cap_for(arm, sweep.guard.cap)):
                if cap > (most := added.models[sweep.model].max_output):
                    raise UserError(f"{sweep.model} writes at most {most:,} tokens. Lower --max-tokens.")
                caps[sweep.readers(arm)] = cap
                again.append(f"{sweep.model} {sweep.readers(arm)}")
        raised.append(sweep.model_copy(update={"raised_caps": caps}))
    if again:
        added.notices.append(
            f"Drawing afresh under a cap of {cap:,} tokens: {names([*dict.fromkeys(again)])}. Their earlier "
            "samples stay in the ledger, and out of the results. Arms with no cut reply keep their cap."
        )
    else:
        added.notices.append(f"No arm has a reply that was cut off below {cap:,} tokens, so no cap changes.")
    return raised


def revise(context: Context, run: StoredRun, given: Json) -> Revision:
    """The run, extended. Every sample that was bought is still read, unless its cap is raised."""
    batch, added = Batch.of(run.spec), _Additions(dict(run.spec.models))
    if any(sweep.imported for sweep in batch.sweeps):
        raise UserError("An imported sweep can buy no samples. Import it again with other options.")
    given = dict(given)
    endpoint = Endpoint(
        **{each.name: given.pop(each.name) for each in fields(Endpoint) if each.name in given}
    )
    aliases, caps = listed(given.pop("model", "")), given.pop("caps", ())
    if endpoint != Endpoint() and not aliases:
        raise UserError("Options such as --base-url describe a model to add. Name it with --model.")
    more = SweepOptions.from_user({"suite": batch.sweeps[0].suite} | given, "resume")
    sweeps = [_grown(sweep, more, run, added) for sweep in batch.sweeps]
    added.notices += (warning for sweep in sweeps for warning in too_few_items(more.n, sweep))
    if not aliases:
        sweeps = [_with_arms(sweep, more, added) for sweep in sweeps]
    for alias in aliases:
        model = added.models.get(alias) or context.model(alias, endpoint)
        sweeps = _for_model(sweeps, added.models.setdefault(model.alias, model), more, added)
    if caps:
        sweeps = _raised(sweeps, caps, run, added)
    params = checked_batch(sweeps, batch.cues).stored()
    return Revision(
        run.spec.model_copy(update={"models": added.models, "params": params}),
        added.items,
        title=run_title(sweeps) if run.title == run_title(batch.sweeps) else None,
        warnings=list(dict.fromkeys(added.notices)),
    )
