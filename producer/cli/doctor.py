"""Checks of an installation. Each diagnosis that is not well names its cure."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from enum import StrEnum

import click
from rich.table import Column, Table
from rich.text import Text

from models.config.catalog import check_key, prices_checked
from models.config.settings import Settings, environment
from models.errors import UserError
from models.plural import counted
from models.store import fleet, runs, schema, throttles
from models.store.database import Database, Tx
from producer.context import Context
from producer.fleet.broker import check_writable, connect, masked, serves_another_database
from producer.runs.stalls import broker_faults, silence
from producer.text.terminal import console, one_line
from worker.engine.plans import Plans
from worker.tools import tool
from worker.tools.lean.kernel import FIXED_IN
from worker.tools.lean.toolchain import find_toolchain, own_project

STALE_PRICE_DAYS = 90  # DeepSeek's prices changed twice within one quarter of 2026.


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"  # Some runs will not work, or some figures may be off.
    FAILED = "failed"  # No run can work, or one that is running cannot go on.


COLOURS = {Health.OK: "green", Health.WARNING: "yellow", Health.FAILED: "red"}


@dataclass(frozen=True)
class Diagnosis:
    check: str
    health: Health
    detail: str


def _broker(settings: Settings) -> Diagnosis:
    if not settings.broker_url:
        return Diagnosis("broker", Health.OK, "Embedded: it starts with each run.")
    try:
        check_writable(settings.broker_url)
    except UserError as error:
        return Diagnosis("broker", Health.FAILED, str(error))
    return Diagnosis("broker", Health.OK, masked(settings.broker_url))


def _stalled_runs(tx: Tx) -> Iterator[str]:
    readable, faults = Plans().readable(tx, runs.running(tx))
    yield from (f"Run {run_id} is waiting. {fault}" for run_id, fault in faults.items())
    offered = [set(json.loads(worker.abilities)) for worker in fleet.live(tx) if worker.slots]
    channels = (channel for plan in readable.values() for channel in plan.channels)
    unmet = (c.needs for c in channels if not c.optional and not any(c.needs <= has for has in offered))
    for lacking in sorted({" and the ".join(sorted(needs)) for needs in unmet}):
        yield f"A run is waiting, since no worker has the {lacking}. Start one that has."


def _hindered_workers(tx: Tx) -> Iterator[str]:
    for worker in fleet.live(tx):
        if worker.slots_reason and not (worker.slots and worker.stack):  # An embedded one asks for far more.
            yield f"The worker {worker.id} has {counted(worker.slots, 'slot')}. {worker.slots_reason}"
    latest = {(aside.worker, aside.model or aside.run_id): aside for aside in fleet.all_set_asides(tx)}
    yield from (f"In run {a.run_id}, {a}" for a in latest.values() if not fleet.answered_since(tx, a))
    for throttle in throttles.load(tx).values():
        if throttle.outage and runs.running(tx):
            yield f"Only probes go to {throttle.name}, which has an outage: {throttle.outage}"


def _workers(database: Database, tx: Tx, settings: Settings) -> Iterator[Diagnosis]:
    heard = fleet.responsive(tx, settings.lease_seconds)
    slots = [worker.slots for worker in heard if worker.slots]
    hindered = list(_hindered_workers(tx))
    if slots:
        failed = [*broker_faults(tx), *_stalled_runs(tx)]
    else:
        failed = hindered if heard else silence(database, tx) if runs.running(tx) else []
    if not slots and not failed and settings.broker_url:
        cure = "Start `producer worker` with the same PROOFMILL_BROKER_URL and PROOFMILL_DATABASE_URL."
        failed = [f"None is running on this database. {cure}"]
    yield from (Diagnosis("workers", Health.FAILED, detail) for detail in failed)
    yield from (Diagnosis("workers", Health.WARNING, detail) for detail in hindered if slots)
    if not failed and not hindered:
        staffed = f"{counted(len(slots), 'worker')}, with {counted(sum(slots), 'slot')}."
        yield Diagnosis(
            "workers", Health.OK, staffed if settings.broker_url else "Embedded: one starts with each run."
        )


def _schema(version: str | None, settings: Settings) -> Diagnosis:
    if version is None:
        empty = "The database is empty. Run `producer migrate`, or start `producer worker`."
        return Diagnosis("schema", Health.FAILED if settings.broker_url else Health.WARNING, empty)
    if schema.upgrades_unasked(version, settings):
        return Diagnosis("schema", Health.OK, f"{version}, which the next command upgrades to {schema.HEAD}.")
    problem = schema.mismatch(version)
    return Diagnosis("schema", Health.FAILED if problem else Health.OK, problem or version)


def _database(settings: Settings) -> tuple[list[Diagnosis], str | None]:
    """The diagnoses of the database, its schema and its workers, and its identity if it has one."""
    try:
        database = Database(settings)
        if database.file and not database.file.exists() and not settings.broker_url:
            return [Diagnosis("database", Health.OK, f"{database} will be made by the first run.")], None
        with database.read() as tx:
            version = schema.version(tx)
            found = [Diagnosis("database", Health.OK, str(database)), _schema(version, settings)]
            if version != schema.HEAD:
                return found, None
            if fault := fleet.write_fault(database):
                return [Diagnosis("database", Health.FAILED, fault)], None
            return [*found, *_workers(database, tx, settings)], fleet.database_id(tx)
    except UserError as error:
        return [Diagnosis("database", Health.FAILED, str(error))], None


def _services(settings: Settings) -> Iterator[Diagnosis]:
    with ThreadPoolExecutor() as pool:  # Two silent servers take no longer to report than one.
        asked = pool.submit(_broker, settings)
        diagnoses, database_id = _database(settings)
    yield (broker := asked.result())
    yield from diagnoses
    if settings.broker_url and broker.health is Health.OK and database_id:
        with connect(settings.broker_url) as client:
            if serves_another_database(client, database_id):
                other = (
                    "Its last run went to another database. Compare PROOFMILL_DATABASE_URL on each machine."
                )
                yield Diagnosis("broker", Health.WARNING, other)


def _keys(context: Context) -> Iterator[Diagnosis]:
    """A diagnosis of the key of the default model, and of each one in the user's config."""
    where = " On a fleet, only the workers need it." if context.settings.broker_url else ""
    for alias in dict.fromkeys([context.config.defaults.model, *context.config.models]):
        try:
            check_key(model := context.model(alias), environment())
        except UserError as error:
            yield Diagnosis("keys", Health.WARNING, f"{error}{where}")
        else:
            has = f"has {model.key_env} set" if model.key_env else "needs no key"
            yield Diagnosis("keys", Health.OK, f"{alias} {has}.")


def _tool(check: str, name: str, use: str) -> Diagnosis:
    if problem := tool(name).missing():
        return Diagnosis(check, Health.WARNING, f"This machine cannot run {use}. {problem}")
    return Diagnosis(check, Health.OK, f"This machine can run {use}.")


def _lean() -> Diagnosis:
    if (found := _tool("lean", "lean", "the proof checker for --lean")).health is not Health.OK:
        return found
    try:
        toolchain = find_toolchain(own_project())
    except UserError as error:
        return Diagnosis("lean", Health.WARNING, str(error))
    if not toolchain.kernel_bugs:
        return Diagnosis("lean", Health.OK, f"{found.detail} It has Lean {toolchain.version}.")
    return Diagnosis(
        "lean",
        Health.WARNING,
        f"Lean {toolchain.version} may have kernel bugs that prove `False`. It can check ordinary proofs, "
        "with helper lemmas and definitions. It cannot check a solution that adds an inductive type or a "
        f"metaprogram, such as a macro: those need Lean {FIXED_IN} or later.",
    )


def check_prices(today: date) -> Diagnosis:
    checked = f"Last checked on {prices_checked()}."
    if (today - prices_checked()).days <= STALE_PRICE_DAYS:
        return Diagnosis("prices", Health.OK, checked)
    cure = "Upgrade proofmill, or set `price` in proofmill.toml; `producer reconcile` shows any drift."
    return Diagnosis("prices", Health.WARNING, f"{checked} That is over {STALE_PRICE_DAYS} days ago. {cure}")


def _examine(context: Context) -> Iterator[Diagnosis]:
    yield from _services(context.settings)
    yield from _keys(context)
    yield _tool("sandbox", "python", "a model's programs")
    yield _lean()
    yield check_prices(datetime.now(UTC).date())


def report(*, as_json: bool) -> int:
    diagnoses = list(_examine(Context.load()))
    failed = any(each.health is Health.FAILED for each in diagnoses)
    if as_json:
        click.echo(json.dumps({"ok": not failed, "checks": [asdict(each) for each in diagnoses]}))
    else:
        table = Table.grid(
            Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2)
        )
        for each in diagnoses:
            table.add_row(each.check, Text(each.health, COLOURS[each.health]), one_line(each.detail, 2000))
        console().print(table)
    return int(failed)
