"""From files of samples to the spec, the items and the graded trials of a run."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from models.errors import UserError
from models.exchange import SERVER_DEFAULT
from models.frozen import Json
from models.spec import Kind, RunSpec
from producer.kinds.contract import Imported
from producer.kinds.sweep.data_sets.problems import infer_kind
from producer.kinds.sweep.drafting import check_stop, checked_batch, selection
from producer.kinds.sweep.importing import settings
from producer.kinds.sweep.importing.collection import Collection
from producer.kinds.sweep.importing.drawn import stem
from producer.kinds.sweep.importing.lanes import Lanes, Part
from producer.kinds.sweep.importing.reading import Source, read_files
from producer.kinds.sweep.importing.settings import ImportOptions
from producer.kinds.sweep.options import graders
from producer.kinds.sweep.results.import_notes import DIFFERENCES, MAX_LISTED, NOTES, ImportNotes
from producer.kinds.sweep.results.labels import run_title
from worker.kinds.sweep.design import Answers, DataSource, Grader, Guard, Item, Select, Sweep
from worker.kinds.sweep.numerals import plain_number

MANY_BLANK = 0.1  # With more empty replies, a column may be the wrong one.
MAX_WARNINGS = 20
NO_CAP = Guard(cap=1, floor=1, ceiling=1)  # Nothing is bought, and the cap that samples had is not known.


def _kind(items: Sequence[Item], *, from_a_log: bool) -> Answers:
    if all(item.choices for item in items):
        return Answers.CHOICE
    kind = infer_kind(keys := {item.reference for item in items})
    # Among numbers, a key such as 2k+1 may be a typing error in a user's own rows, but not in a tool's log.
    is_mixed = from_a_log and kind is Answers.NUMERIC and None in map(plain_number, keys)
    return Answers.LATEX if is_mixed else kind


def _grader(flags: ImportOptions, items: Sequence[Item], source: Source) -> Grader:
    graders.check_only_one(flags.grader, flags.answers)
    if flags.grader:
        graders.grade_key(items[0], grader := graders.own_command(flags.grader))
        return grader
    grader = graders.built_in(flags.answers or _kind(items, from_a_log=bool(source.tools) and not flags.data))
    for item in {item.reference: item for item in items}.values():
        if not graders.grade_key(item, grader).right:
            raise UserError(
                f"Item {item.id[:60]}'s key {item.reference[:60]!r} is no {grader.answers} answer. "
                "Correct the key, or choose another kind with --answers."
            )
    return grader


def _graders(flags: ImportOptions, items: dict[str, list[Item]], source: Source) -> dict[str | None, Grader]:
    """By suite. None stands for that of plain rows, which name none."""
    suites: dict[str | None, list[Item]] = {}
    for key, own in items.items():
        suites.setdefault(source.settings[key].get("suite"), []).extend(own)
    return {suite: _grader(flags, own, source) for suite, own in suites.items()}


def _source(items: Sequence[Item], file_hash: str) -> DataSource:
    digest = hashlib.sha256()
    for item in items:
        digest.update(item.model_dump_json().encode())
    key = digest.hexdigest()
    return DataSource(key=key[:16], data_sha256=file_hash or key, prompt_sha256="")


def _parts(path: Path, flags: ImportOptions, collection: Collection, source: Source) -> Iterator[Part]:
    own, prices = source.own, settings.parse_prices(flags.price)
    items = {key: collection.items(samples) for key, samples in collection.sweeps.items()}
    graded = own and not flags.answers and not flags.grader
    by_suite = {} if graded else _graders(flags, items, source)
    rules = flags.model_dump(include={"stop", "ties", "credit"}, exclude_none=True)
    if select := selection(flags.select, flags.scorer, flags.stop):
        rules["select"] = select
    for key, samples in collection.sweeps.items():
        told = dict(source.settings[key])
        listed, price, answers = (told.pop(name, "") for name in ("arms", "price", "graded_as"))
        wanted = settings.parse_arms(flags.arms or [*filter(None, listed.split(","))])
        pools = {pool: pool for pool in samples.pools}
        if not own and list(pools) == [SERVER_DEFAULT]:
            pools = {settings.lone_effort(wanted): SERVER_DEFAULT}
        raised = {name: cap for pool in pools if own for name, _, cap in [pool.partition("@")] if cap}
        sizes = {
            pool.partition("@")[0] if own else pool: samples.smallest(name) for pool, name in pools.items()
        }
        if not (arms := settings.arms_for(sizes, wanted)):
            raise UserError(
                f"No arm fits {told['model']}, whose samples are at: {', '.join(pools)}. Change --arms."
            )
        rates = prices.get(told.get("model", "")) or prices.get("")
        fields = {
            "suite": stem(path),
            "seed": 0,
            "source": _source(items[key], source.sha256),
            "items": len(items[key]),
            "repeats": samples.repeats,
            "arms": arms,
            "independent": own and any(arm.level not in sizes for arm in arms),
            "guard": NO_CAP,
            "grader": by_suite.get(told.get("suite")) or {"answers": answers},
            "scorer": graders.tried_scorer(flags.scorer, items[key][0]) if flags.scorer else (),
            "rates": rates or (settings.parse_price(price) if price else settings.FREE),
            "raised_caps": raised,
            "imported": True,
        }
        sweep = Sweep.from_user(fields | told | rules, str(path))
        check_stop(sweep.stop, sweep.grader)
        yield Part(sweep, samples, items[key], {name: pools[name] for name in map(sweep.pool, arms)}, graded)


def _check_used(flags: ImportOptions, sweeps: Sequence[Sweep], collection: Collection) -> None:
    """Refuses a flag that would do nothing, since that is a mistake."""
    models, arms = {sweep.model for sweep in sweeps}, {arm.name for sweep in sweeps for arm in sweep.arms}
    if unknown := settings.parse_prices(flags.price).keys() - {"", *models}:
        raise UserError(f"--price names {min(unknown)!r}, but the models are: {', '.join(sorted(models))}.")
    for effort, size in settings.parse_arms(flags.arms):
        if effort and f"{effort}x{size}" not in arms:
            raise UserError(f"No sample has the effort {effort!r}, which the arm {effort}x{size} needs.")
    if any(sweep.select is Select.SCORE for sweep in sweeps) and not (collection.scored or flags.scorer):
        raise UserError("--select score needs scores. Name their column with --columns, or give a --scorer.")


def _warnings(parts: Sequence[Part], collection: Collection) -> Iterator[str]:
    if collection.blank > MANY_BLANK * collection.count and not parts[0].graded:
        yield f"{collection.blank:,} of {collection.count:,} replies are empty, and count as wrong."


def _documents(source: Source, lanes: Lanes) -> dict[str, Json]:
    warnings = list(source.warnings[:MAX_WARNINGS])
    if more := len(source.warnings) - len(warnings):
        warnings.append(f"{more:,} more warnings were printed at the import.")
    notes = ImportNotes(
        tools=list(source.tools),
        warnings=warnings,
        graders=lanes.agreements,
        differences=lanes.differences[:MAX_LISTED],
    )
    return {NOTES: notes.stored(), DIFFERENCES: {"rows": lanes.differences}}


def read_import(paths: Sequence[Path], flags: ImportOptions, scratch: IO[bytes]) -> Imported:
    """Reads and checks all the files. Their samples are graded as the lanes are read, from `scratch`."""
    settings.parse_arms(flags.arms), settings.parse_prices(flags.price)  # Fail before the long read.
    collection = Collection(scratch)
    source = read_files(paths, flags, collection)
    parts, lanes = list(_parts(paths[0], flags, collection, source)), Lanes(collection)
    batch = checked_batch([part.sweep for part in parts], {}).model_copy(update={"reading": source.reading})
    _check_used(flags, batch.sweeps, collection)
    return Imported(
        title=run_title(batch.sweeps),
        spec=RunSpec(kind=Kind.SWEEP, models={}, params=batch.stored()),
        items={
            part.sweep.source.key: [
                item.model_dump(mode="json", exclude_defaults=True) for item in part.items
            ]
            for part in parts
        },
        lanes=lanes.of(parts),
        documents=lambda: _documents(source, lanes),
        simulated=source.simulated,
        warnings=[*source.warnings, *_warnings(parts, collection)],
    )
