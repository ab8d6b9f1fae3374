from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlmodel import SQLModel

from models.billing.money import dollars, exact, from_pico, to_pico
from models.config.settings import Settings
from models.errors import UserError
from models.store import accounts, literature_tables, schema, tables
from models.store.database import Database, DatabaseDown
from models.store.writer import Writer
from producer.stack.home import CONTROL, Home
from tests.support.needs import wait_for


def test_head_names_the_newest_migration():
    assert ScriptDirectory(str(schema.MIGRATIONS)).get_heads() == [schema.HEAD]
    assert CONTROL.endswith(schema.HEAD)


def test_the_migrations_build_the_declared_tables(rig):
    assert tables.CallRow.metadata is literature_tables.CachedRow.metadata is SQLModel.metadata
    with rig.database.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), SQLModel.metadata) == []


def test_a_newer_schema_is_refused(rig):
    rig.sql("UPDATE alembic_version SET version_num = '9999' RETURNING version_num")
    with pytest.raises(UserError, match="Upgrade proofmill"):
        schema.open_database(rig.settings)


def test_the_views_agree_with_the_ledger(rig):
    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve()), lanes=3))
    calls = rig.sql("SELECT * FROM ledger WHERE run = :run", run=run.id)
    (costs,) = rig.sql("SELECT * FROM run_costs")
    assert (
        from_pico(sum(call.picodollars for call in calls)) == from_pico(costs.picodollars) == run.totals().usd
    )
    assert float(costs.usd) == pytest.approx(float(run.spent))
    assert set(accounts.COLUMNS) <= set(calls[0]._fields)
    assert str(calls[0].started_at).startswith(calls[0].day)


def test_the_writer_keeps_a_write_through_an_outage(rig):
    outages = [DatabaseDown("gone")]

    def callback(tx, days):
        tx.each("INSERT INTO days (day, committed) VALUES (:day, 1)", [{"day": day} for day in days])
        if outages:
            raise outages.pop()

    Writer(rig.database).commit(callback, "today")
    assert [tuple(row) for row in rig.sql("SELECT * FROM days")] == [("today", 1)]


def test_one_faulty_write_does_not_fail_the_others_in_its_batch(rig):
    writer, sizes = Writer(rig.database), []

    def divide(tx, numbers):
        sizes.append(len(numbers))
        return [12 // number for number in numbers]

    with (
        ThreadPoolExecutor(5) as threads,
        rig.database.write(),
    ):  # Holds the turn, so that the writes pile up.
        outcomes = [threads.submit(writer.commit, divide, number) for number in range(5)]
        wait_for(lambda: writer._writes.qsize() == 4)
    assert isinstance(outcomes[0].exception(), ZeroDivisionError)
    assert ([outcome.result() for outcome in outcomes[1:]], sizes[0]) == ([12, 6, 4, 3], 5)


@settings(derandomize=True)
@given(st.integers(0, 2**63 - 1))
def test_money_survives_the_round_trip_and_never_shows_as_zero(pico):
    usd = from_pico(pico)
    assert to_pico(Decimal(exact(usd))) == pico
    assert (Decimal(dollars(usd)[1:].replace(",", "")) == 0) == (pico == 0)


def test_a_read_only_spell_on_postgresql_is_an_outage(postgres):
    database = schema.open_database(Settings(database_url=postgres.new_database()))
    with pytest.raises(DatabaseDown, match="read-only"), database.write() as tx:
        tx.run("SET TRANSACTION READ ONLY")
        tx.run("DELETE FROM days")


def test_a_password_with_an_at_sign_is_refused_without_being_shown():
    with pytest.raises(UserError, match="%40") as refusal:
        Database(Settings(database_url="postgresql://user:top@secret@localhost/name"))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("name", ["what?", "a%20b", "a b", "问题#1"])
def test_the_database_and_its_stack_are_in_the_results_folder_whatever_its_name(tmp_path, name):
    chosen = Settings(results_dir=tmp_path / name)
    assert Database(chosen).file.parent == Home.of(chosen).folder.parent == tmp_path / name
