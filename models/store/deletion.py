"""Removes a run's texts, and gives their space back. Its ledger rows stay as they are."""

import json

from sqlmodel import Session, col, delete, select, update

from models.errors import UserError
from models.store import invoices, queue, remote_files, runs, submissions
from models.store.database import Database
from models.store.literature_tables import CachedRow
from models.store.tables import CallRow, JobRow, LaneRow, ReplyRow, RunDocumentRow, RunRow, TextRow

_BULKY_TABLES = "replies, jobs, lanes, run_documents, texts, literature_cache"


def delete_texts(database: Database, run_id: str) -> None:
    """Removes a stopped run's texts. Jobs and lanes stay as empty rows, since the ledger refers to them."""
    with database.write() as tx, Session(tx.connection) as session:
        if runs.get(tx, run_id).state == runs.RunState.RUNNING or queue.in_flight(tx, run_id):
            raise UserError(f"Run {run_id} is still at work. Stop it with `producer cancel {run_id}`.")
        if not all(each.error for each in submissions.waiting(tx, run_id)):
            raise UserError(
                f"Run {run_id} has calls that are not booked yet, since their provider is still at work. "
                f"Try `producer cancel {run_id}` again in a few minutes."
            )
        submissions.abandon(tx, run_id, "Its run was deleted before its reply could be collected.")
        if not database.file:
            tx.run("SET LOCAL enable_seqscan = on")
        lanes = select(LaneRow.id).where(LaneRow.run_id == run_id)
        of_run = col(JobRow.lane_id).in_(lanes)
        unsettled = select(CallRow.job_id).where(CallRow.run_id == run_id, CallRow.state != "settled")
        bounds = [
            {"id": job.id, "payload": json.dumps({invoices.KEPT_BOUND: invoices.max_input_tokens(tx, job)})}
            for job in session.exec(select(JobRow).where(col(JobRow.id).in_(unsettled)))
        ]
        models = runs.spec(tx, run_id).model_copy(update={"prompts": {}, "params": {}})  # For `reconcile`.
        addresses = [account.model for account in remote_files.accounts(tx, run_id)]  # To delete those by.
        for statement in (
            delete(ReplyRow).where(col(ReplyRow.job_id).in_(select(JobRow.id).where(of_run))),
            delete(RunDocumentRow).where(
                col(RunDocumentRow.run_id) == run_id, col(RunDocumentRow.name).not_in(addresses)
            ),
            delete(TextRow).where(col(TextRow.run_id) == run_id),
            delete(CachedRow).where(col(CachedRow.run_id) == run_id),
            update(JobRow).where(of_run).values(payload="{}", ending="{}", error=None),
            update(LaneRow)
            .where(col(LaneRow.run_id) == run_id)
            .values(brief="{}", result=None, is_open=False),
            update(RunRow).where(col(RunRow.id) == run_id).values(deleted_at=tx.now),
        ):
            tx.connection.execute(statement)
        runs.revise(tx, run_id, models)
        tx.each("UPDATE jobs SET payload = :payload WHERE id = :id", bounds)


def compact(database: Database) -> bool:
    """Returns free space to the disk. That locks the database, so it is left undone while anything runs."""
    with database.read() as tx:
        if runs.running(tx) or queue.in_flight(tx):
            return False
        tx.connection.rollback()
        tx.connection.execution_options(isolation_level="AUTOCOMMIT")
        if database.file:
            tx.run("VACUUM")
            tx.value("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            tx.run(f"VACUUM FULL {_BULKY_TABLES}")
    return True
