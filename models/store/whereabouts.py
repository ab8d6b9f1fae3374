"""The records of a run, and of the members of a list, that can tell where it was made."""

from models.store import lists
from models.store.database import Tx


def messages(tx: Tx, run_id: str) -> list[str]:
    """Each distinct reason for a stop, and error of a job or a call."""
    ours = lists.scope(tx, run_id)
    sql = f"""SELECT reason FROM runs WHERE {lists.scope(tx, run_id, "id")} AND reason IS NOT NULL
              UNION SELECT error FROM jobs WHERE state = 'failed' AND {ours} AND error IS NOT NULL
              UNION SELECT error FROM calls WHERE {ours} AND error IS NOT NULL"""
    return list(tx.column(sql, run=run_id))


def workers(tx: Tx, run_id: str) -> list[str]:
    """The ids of the workers that made its calls, and of those that are there now."""
    sql = f"SELECT worker FROM calls WHERE {lists.scope(tx, run_id)} UNION SELECT id FROM workers"
    return list(tx.column(sql, run=run_id))


def served_models(tx: Tx, run_id: str) -> list[str]:
    """What servers called their models. One's own server may give the path of its weights."""
    sql = f"SELECT DISTINCT coalesce(model_returned, model_asked) FROM calls WHERE {lists.scope(tx, run_id)}"
    return list(tx.column(sql, run=run_id))
