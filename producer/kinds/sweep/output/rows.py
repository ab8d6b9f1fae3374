"""A sweep's data as flat rows: one for each arm, for each arm on each trial, and for each sample."""

from collections.abc import Callable, Iterator

from models.billing.money import exact, from_pico
from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.sweep.analysis.sweep_result import Analysis, SweepResult
from producer.kinds.sweep.output.fields import arm_fields, hashes, identity
from producer.kinds.sweep.output.replies import SampleReply, replies_of
from producer.kinds.sweep.output.tables import TOKEN_KINDS
from producer.kinds.sweep.results.findings import Grade
from producer.kinds.sweep.results.outcomes import stored_verdict, unstopped

_UNCOUNTED = dict.fromkeys(TOKEN_KINDS)


def _arm_rows(_: StoredRun, result: SweepResult) -> Iterator[tuple[Json, Json]]:
    for arm in result.arms:
        row = arm_fields(arm, result)
        gap, pooled = row.pop("behind_best") or {}, row.pop("pooled")
        row |= row.pop("tokens") | {"behind_best": gap.get("difference"), "behind_best_p": gap.get("p_value")}
        row["behind_best_interval"] = gap.get("interval", (None, None))
        for name in ("bounds", "interval", "cost_interval", "behind_best_interval"):
            row[f"{name}_low"], row[f"{name}_high"] = row.pop(name)
        more = {f"pooled_{name}": pooled[name] for name in ("accuracy", "cost", "calls", "tokens")}
        more["pooled_interval_low"], more["pooled_interval_high"] = pooled["interval"]
        yield row | {f"{name}_sha256": digest for name, digest in hashes(result).items()}, more


def _item_rows(_: StoredRun, result: SweepResult) -> Iterator[tuple[Json, Json]]:
    if result.estimator is None:
        return
    stored, repeats = result.estimator.columns.stored, result.sweep.repeats
    arms = {
        arm: [values.tolist() for values in (played.chosen, played.missing, played.tied, read)]
        for arm, played in result.estimator.played.items()
        for read in [result.estimator.samples_read(arm)]
    }
    for at, item in enumerate(result.items.items):
        for arm, (chosen, missing, tied, read) in arms.items():
            for repeat, trial in enumerate(range(at * repeats, (at + 1) * repeats)):
                sample = stored[chosen[trial]]
                unanswered = Grade.WRONG if tied[trial] else Grade.INVALID
                verdict = stored_verdict(sample) if sample.get("vote") is not None else unanswered
                row = {
                    "item": item.id,
                    "group": item.group,
                    "reference": item.reference,
                    "repeat": repeat,
                    "arm": arm,
                    "answer": sample.get("answer") or sample.get("vote"),
                    "verdict": Grade.MISSING if missing[trial] else verdict,
                    "tied": tied[trial],
                    "samples_read": read[trial],
                }
                yield row, {}


def _sample(sample: Json, cap: int | None) -> Json:
    usage = sample.get("usage")
    return {
        "answer": sample.get("answer") or sample.get("vote"),
        "vote": sample.get("vote"),
        "verdict": stored_verdict(sample),
        "finish": sample.get("finish", "stop"),
        "max_tokens": cap,
        "thought": sample.get("thought", False),
        "seconds": sample.get("seconds", 0),
        "served_model": sample.get("served_model"),
        "failure": sample.get("failure") or sample.get("ungraded"),
    } | (_UNCOUNTED if usage is None else {kind: usage.get(kind, 0) for kind in TOKEN_KINDS})


def _purchase(sample: Json, row: Json, said: SampleReply) -> Json:
    return {
        "reply": said.reply,
        "job": said.job,
        "input_tokens": None if row["output"] is None else row["hit"] + row["miss"] + row["cache_write"],
        "output_tokens": row["output"],
        "usd": None if said.job is None else exact(from_pico(said.cost)),
        "usd_at_most": exact(said.at_most) if said.at_most else "0",
        "score": sample.get("score"),
        "calls": sample.get("calls", 1),
    }


def _pool_settings(result: SweepResult) -> dict[str, tuple[Json, int | None]]:
    """By pool: what an import needs to score it as this sweep does, and any raised cap."""
    sweep, fair = result.sweep, unstopped(result.sweep)
    hit = sweep.rates.miss if sweep.rates.hit is None else sweep.rates.hit
    shared = sweep.model_dump(mode="json", include={"name", "credit", "stop", "ties", "select"}) | {
        "arms": ",".join(arm.name for arm in sweep.arms),
        "graded_as": sweep.grader.answers,
        "price": ",".join(map(exact, (hit, sweep.rates.miss, sweep.rates.output))),
    }
    return {
        sweep.pool(arm): (
            {"effort": arm.level, "unstopped": fair.get(sweep.pool(arm)), **shared},
            sweep.raised_caps.get(sweep.readers(arm)),
        )
        for arm in sweep.arms
    }


def _sample_rows(run: StoredRun, result: SweepResult) -> Iterator[tuple[Json, Json]]:
    pools, sweep = dict(sorted(_pool_settings(result).items())), result.sweep
    for place, (trial, replies) in enumerate(zip(result.items.trials, replies_of(run, result), strict=True)):
        at, repeat = divmod(place, sweep.repeats)
        item = result.items.items[at]
        asked = {"group": item.group, "prompt": item.prompt, "reference": item.reference}
        for pool, (settings, raised) in pools.items():
            cap = raised or (None if sweep.imported else trial["cap"])
            for index, sample in enumerate(trial["pools"].get(pool, ())):
                row = {"item": item.id, "repeat": repeat, "pool": pool, "index": index} | _sample(sample, cap)
                yield row, {**asked, **_purchase(sample, row, replies[f"{pool}/{index}"]), **settings}


# Each gives its rows in two parts, which stand before and after the column `simulated`.
TABLES: dict[str, Callable[[StoredRun, SweepResult], Iterator[tuple[Json, Json]]]] = {
    "arms": _arm_rows,
    "items": _item_rows,
    "samples": _sample_rows,
}


def table_rows(run: StoredRun, analysis: Analysis, table: str) -> Iterator[Json]:
    for result in analysis.sweeps:
        head = identity(result)
        for first, last in TABLES[table](run, result):
            yield {**head, **first, "simulated": analysis.simulated, **last}
