"""From a file of samples to the spec, the items and the graded trials of a run."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO

from models.errors import UserError
from models.exchange import SERVER_DEFAULT, Finish, Reply
from models.frozen import Json
from models.spec import Kind, RunSpec
from models.store.imports import ImportedLane
from producer.inputs.records import stream_records
from producer.kinds.contract import Imported
from producer.kinds.sweep.data_sets.problems import infer_kind
from producer.kinds.sweep.drafting import check_stop, checked_batch, selection
from producer.kinds.sweep.importing import own_rows, sample_rows, settings
from producer.kinds.sweep.importing.collection import Collection, Samples
from producer.kinds.sweep.importing.layout import NamedColumns
from producer.kinds.sweep.importing.settings import ImportOptions
from producer.kinds.sweep.options import graders
from producer.kinds.sweep.results.labels import run_title
from worker.kinds.sweep import scorer
from worker.kinds.sweep.design import (
    DataSource,
    Grader,
    Guard,
    Item,
    Reading,
    Select,
    Sweep,
    lane_key,
)
from worker.kinds.sweep.grading import grade
from worker.kinds.sweep.samples import Ballot

MAX_BYTES = 10_000_000_000
MANY_BLANK = 0.1  # With more empty replies, a column may be the wrong one.
NO_CAP = Guard(cap=1, floor=1, ceiling=1)  # Nothing is bought, and the cap that samples had is not known.

Reader = own_rows.OwnRows | sample_rows.SampleRows


@dataclass(frozen=True)
class _Part:
    """One sweep of the import."""

    sweep: Sweep
    samples: Samples
    items: list[Item]
    pools: dict[str, str]  # The file's name for each of the sweep's.
    graded: bool  # The file's own verdicts stand.


def _read(path: Path, named: NamedColumns, collection: Collection) -> tuple[Reader, Reading]:
    rows = stream_records(path, "file of samples", named.header, MAX_BYTES)
    first = next(rows)
    reader = own_rows.OwnRows() if first.fields.keys() >= own_rows.COLUMNS else sample_rows.SampleRows(named)
    for row in chain([first], rows):
        for drawn in reader.read(row):
            collection.add(row, drawn)
    if isinstance(reader, own_rows.OwnRows):
        columns = {field: [name] for field, name in own_rows.READ_AS.items() if name in first.fields}
        return reader, Reading(columns=columns, repeated_rows=reader.repeated)
    collection.drop(copies := reader.copies(str(path)))
    if not collection.count:
        raise UserError(f"Every list of replies in {path} is empty. Check --columns.")
    if "id" not in named.fields:
        _check_ids(path, collection, reader.columns)
    return reader, Reading(columns=reader.columns, unread=reader.unread, repeated_rows=len(copies))


def _check_ids(path: Path, collection: Collection, columns: dict[str, list[str]]) -> None:
    """Refuses ids that seem to number the samples, since each would then count as an item."""
    for samples in collection.sweeps.values():
        asked = Counter(
            (each.group, each.question, each.keys) for each in samples.asked.values() if each.question
        )
        if 2 * len(asked) <= asked.total() > 0:
            own, question = columns["id"][0], columns["question"][0]
            raise UserError(
                f"{path}: {own} and {question} could both tell the items apart, and they disagree: "
                f"{asked.total():,} ids share {len(asked):,} questions. Say which does, with --columns "
                f"id={question} or id={own}."
            )


def _file_hash(path: Path) -> str:
    """The file's SHA-256. Empty for a pipe, which cannot be read twice."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _grader(flags: ImportOptions, items: Sequence[Item]) -> Grader:
    graders.check_only_one(flags.grader, flags.answers)
    if flags.grader:
        graders.grade_key(items[0], grader := graders.own_command(flags.grader))
        return grader
    grader = graders.built_in(flags.answers or infer_kind(item.reference for item in items))
    for item in {item.reference: item for item in items}.values():
        if not graders.grade_key(item, grader).right:
            raise UserError(
                f"Item {item.id[:60]}'s key {item.reference[:60]!r} is no {grader.answers} answer. "
                "Correct the key, or choose another kind with --answers."
            )
    return grader


def _source(items: Sequence[Item], file_hash: str) -> DataSource:
    digest = hashlib.sha256()
    for item in items:
        digest.update(item.model_dump_json().encode())
    key = digest.hexdigest()
    return DataSource(key=key[:16], data_sha256=file_hash or key, prompt_sha256="")


def _parts(path: Path, flags: ImportOptions, collection: Collection, reader: Reader) -> Iterator[_Part]:
    own, prices = isinstance(reader, own_rows.OwnRows), settings.parse_prices(flags.price)
    items = {key: collection.items(samples) for key, samples in collection.sweeps.items()}
    graded = own and not flags.answers and not flags.grader
    grader = None if graded else _grader(flags, [*chain(*items.values())])
    file_hash = "" if own else _file_hash(path)  # An export may hold several suites, whose ids are alike.
    rules = flags.model_dump(include={"stop", "ties", "credit"}, exclude_none=True)
    if select := selection(flags.select, flags.scorer, flags.stop):
        rules["select"] = select
    for key, samples in collection.sweeps.items():
        told = dict(reader.settings[key])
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
            "suite": path.name.partition(".")[0] or path.name,
            "seed": 0,
            "source": _source(items[key], file_hash),
            "items": len(items[key]),
            "repeats": samples.repeats,
            "arms": arms,
            "independent": own and any(arm.level not in sizes for arm in arms),
            "guard": NO_CAP,
            "grader": grader or {"answers": answers},
            "scorer": graders.tried_scorer(flags.scorer, items[key][0]) if flags.scorer else (),
            "rates": rates or (settings.parse_price(price) if price else settings.FREE),
            "raised_caps": raised,
            "imported": True,
        }
        sweep = Sweep.from_user(fields | told | rules, str(path))
        check_stop(sweep.stop, sweep.grader)
        yield _Part(sweep, samples, items[key], {name: pools[name] for name in map(sweep.pool, arms)}, graded)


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


def _warnings(parts: Sequence[_Part], collection: Collection) -> Iterator[str]:
    if collection.blank > MANY_BLANK * collection.count and not parts[0].graded:
        yield f"{collection.blank:,} of {collection.count:,} replies are empty, and count as wrong."


def _regraded(sample: Json, ballot: Ballot) -> Json:
    """A sample with another grader's ballot."""
    kept = {name: value for name, value in sample.items() if name not in Ballot.model_fields}
    return kept | {name: value for name, value in vars(ballot).items() if value}


def _lanes(number: int, part: _Part, collection: Collection) -> Iterator[ImportedLane]:
    sweep = part.sweep
    for at, (key, item) in enumerate(zip(part.samples.asked, part.items, strict=True)):

        @cache  # Samples of one item often say the same.
        def ballot(text: str, finish: str, item: Item = item) -> Ballot:
            return grade(Reply(text=text, finish=Finish(finish)), item, sweep.grader)

        for repeat in range(sweep.repeats):
            pools: dict[str, list[Json]] = {pool: [] for pool in part.pools}
            replies = {}
            for pool, name in part.pools.items():
                for index, (text, sample) in enumerate(collection.pool(part.samples, key, repeat, name)):
                    if not part.graded and "failure" not in sample:
                        sample = _regraded(sample, ballot(text, sample.get("finish") or Finish.STOP))
                    if sweep.scorer and "vote" in sample:
                        sample.pop("score", None)
                        sample |= scorer.rate(sweep.scorer, item, Reply(text=text, finish=Finish.STOP))
                    pools[pool].append(sample if "usage" in sample else sample | {"characters": len(text)})
                    replies[f"{pool}/{index}"] = text
            yield ImportedLane(lane_key(number, at, repeat), {"cap": NO_CAP.cap, "pools": pools}, replies)


def read_import(path: Path, flags: ImportOptions, scratch: IO[bytes]) -> Imported:
    """Reads and checks the whole file. Its samples are graded as the lanes are read, from `scratch`."""
    settings.parse_arms(flags.arms), settings.parse_prices(flags.price)  # Fail before the long read.
    collection = Collection(scratch)
    reader, reading = _read(path, NamedColumns.parse(flags.columns), collection)
    parts = list(_parts(path, flags, collection, reader))
    batch = checked_batch([part.sweep for part in parts], {}).model_copy(update={"reading": reading})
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
        lanes=chain.from_iterable(_lanes(number, part, collection) for number, part in enumerate(parts)),
        simulated=reader.simulated,
        warnings=list(_warnings(parts, collection)),
    )
