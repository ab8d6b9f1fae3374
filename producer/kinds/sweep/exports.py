"""A sweep's files, and its part of the `--json` object."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from models.billing.money import dollars, exact
from models.exchange import Usage
from models.frozen import Json
from producer.kinds.sweep.findings import Analysis, ArmResult, SweepResult
from producer.kinds.sweep.outcomes import verdict_of
from producer.kinds.sweep.tables import TOKEN_KINDS, Table, batch_table, settings_line, tables
from producer.text.spreadsheet import write_csv
from producer.text.terminal import SIMULATED, one_line

_IDENTITY = ("model", "suite", "seed")
_SETTINGS = {*_IDENTITY, "items", "repeats", "stop", "ties", "independent", "temperature"}


def _identity(number: int, result: SweepResult) -> Json:
    return {"sweep": number} | {name: getattr(result.sweep, name) for name in _IDENTITY}


def _hashes(result: SweepResult) -> Json:
    source = result.sweep.source
    return {"data": source.data_sha256, "prompt": source.prompt_sha256, "grader": result.sweep.grader.sha256}


def _tokens(usage: Usage) -> Json:
    return {kind: getattr(usage, kind) for kind in TOKEN_KINDS}


def _arm(arm: ArmResult) -> Json:
    return vars(arm) | {
        "tokens": _tokens(arm.tokens),
        "usd": exact(arm.usd),
        "usd_per_point": None if arm.usd_per_point is None else exact(arm.usd_per_point),
        "behind_best": arm.behind_best and asdict(arm.behind_best) | {"clear": arm.behind_best.clear},
    }


def _sweep(result: SweepResult) -> Json:
    sweep = result.sweep
    return sweep.model_dump(mode="json", include=_SETTINGS) | {
        "items_finished": len(result.items),
        "max_tokens": sweep.guard.cap,
        "answers": sweep.grader.answers,
        "unit": result.unit,
        "tariff": {"input": exact(sweep.rates.miss), "output": exact(sweep.rates.output)},
        "sha256": _hashes(result),
        "served_models": result.served_models,
        "equal_spend": [asdict(row) for row in result.equal_spend],
        "curves": [
            {"level": at.level, "k": at.k, "vote": at.vote, "pass": at.passed} for at in result.curves
        ],
        "groups": [
            {"group": name, "items": items, "accuracy": accuracy}
            for name, (items, accuracy) in result.groups.items()
        ],
        "anatomy": result.anatomy,
        "warnings": result.warnings,
        "recommendation": " ".join(result.recommendation),
        "notes": result.notes,
    }


def json_fields(analysis: Analysis) -> Json:
    """One flat list of arms, so that a script reads a batch as it reads a single sweep."""
    return {
        "arms": [
            _arm(arm) | _identity(number, result)
            for number, result in enumerate(analysis.sweeps)
            for arm in result.arms
        ],
        "sweeps": [_sweep(result) for result in analysis.sweeps],
    }


def json_object(analysis: Analysis) -> Json:
    """`usd` is what the run really paid."""
    head = {"run": analysis.run, "simulated": analysis.simulated, "usd": exact(analysis.spent)}
    return head | json_fields(analysis)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~]", r"\\\g<0>", one_line(text, len(text)))


def _markdown_table(table: Table) -> str:
    lines = [[*map(_escaped, row)] for row in (table.header, *table.rows)]
    lines.insert(1, ["---", *["--:"] * (len(table.header) - 1)])
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"### {table.title}\n\n{grid}\n\n{_escaped(table.legend)}".rstrip()


def _markdown(analysis: Analysis) -> Iterator[str]:
    yield f"# Sweep {analysis.run}"
    if analysis.simulated:
        yield f"**{SIMULATED}**"
    yield _escaped(f"The run really paid {dollars(analysis.spent)}; its ledger has every call.")
    if len(analysis.sweeps) > 1:
        yield _markdown_table(batch_table(analysis.sweeps))
    for result in analysis.sweeps:
        yield f"## {_escaped(result.title)}\n\n{settings_line(result)}."
        yield _escaped(" ".join(result.recommendation))
        yield from (f"**Warning:** {_escaped(warning)}" for warning in result.warnings)
        yield from map(_markdown_table, tables(result))
        yield "### Method"
        yield from map(_escaped, result.notes)
        yield "\n".join(f"- SHA-256 of the {name}: `{digest}`" for name, digest in _hashes(result).items())
        yield f"Served as: {_escaped(', '.join(result.served_models) or 'not reported')}."


def _arm_rows(result: SweepResult) -> Iterator[Json]:
    for arm in result.arms:
        row = _arm(arm)
        gap = row.pop("behind_best") or {}
        row |= row.pop("tokens") | {"behind_best": gap.get("difference"), "behind_best_p": gap.get("p_value")}
        row["behind_best_interval"] = gap.get("interval", (None, None))
        for name in ("bounds", "interval", "cost_interval", "behind_best_interval"):
            row[f"{name}_low"], row[f"{name}_high"] = row.pop(name)
        yield row | {f"{name}_sha256": digest for name, digest in _hashes(result).items()}


def _item_rows(result: SweepResult) -> Iterator[Json]:
    for row in result.items:
        item = {"item": row.item.id, "group": row.item.group, "reference": row.item.reference}
        for arm, outcomes in row.outcomes.items():
            for repeat, outcome in enumerate(outcomes):
                yield item | {
                    "repeat": repeat,
                    "arm": arm,
                    "answer": outcome.answer,
                    "verdict": outcome.verdict,
                    "tied": outcome.tied,
                    "samples_read": len(outcome.samples),
                }


def _sample_rows(result: SweepResult) -> Iterator[Json]:
    pool_of = {arm.name: result.sweep.pool(arm) for arm in result.sweep.arms}
    for row in result.items:
        read = {
            (repeat, pool_of[arm], index): sample
            for arm, outcomes in row.outcomes.items()
            for repeat, outcome in enumerate(outcomes)
            for index, sample in enumerate(outcome.samples)
        }
        for (repeat, pool, index), sample in sorted(read.items()):
            yield {
                "item": row.item.id,
                "repeat": repeat,
                "pool": pool,
                "index": index,
                "answer": sample.answer or sample.vote,
                "vote": sample.vote,
                "verdict": verdict_of(sample),
                "finish": sample.finish,
                "max_tokens": row.cap,
                "thought": sample.thought,
                "seconds": sample.seconds,
                "served_model": sample.served_model,
                "failure": sample.failure or sample.ungraded,
            } | (_tokens(sample.usage) if sample.usage else dict.fromkeys(TOKEN_KINDS))


def write(analysis: Analysis, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sweep.md").write_text("\n\n".join(_markdown(analysis)) + "\n", encoding="utf-8")
    (folder / "sweep.json").write_text(json.dumps(json_object(analysis), indent=2) + "\n", encoding="utf-8")
    identities = [_identity(number, result).values() for number, result in enumerate(analysis.sweeps)]
    for name, rows_of in (("arms", _arm_rows), ("items", _item_rows), ("samples", _sample_rows)):
        header = next((list(row) for result in analysis.sweeps for row in rows_of(result)), [])
        rows = (
            (*identity, *row.values(), analysis.simulated)
            for identity, result in zip(identities, analysis.sweeps, strict=True)
            for row in rows_of(result)
        )
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            write_csv(file, ["sweep", *_IDENTITY, *header, "simulated"], rows)
