"""Lists of problems. A list is a run that makes no calls itself, and pays for those of its members.

A member is an ordinary run whose `parent` is its list. The list's `spent` and `held` are the sums of its
members', so its cap is checked like any other.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NewType

from models.spec import Kind
from models.store.database import Tx
from models.store.rows import JobRow, RunRow

WINDOW = 16  # The members that one admission pass considers, so that its cost does not follow the list.
JOBS_EACH = 8  # Of a member's ready jobs in one channel, those that such a pass considers.
REVIEWS = 4  # Of its members at once. They take no slot, so a long list would start a thread for each.
STEPS = 20  # Members go in order up to half of their share, and then take turns in so many steps of it.

RootId = NewType("RootId", str)  # The id of a run that has no parent.
ROOT_OF_RUN = "(SELECT coalesce(parent, id) FROM runs WHERE id = :run)"  # `root`, as an SQL expression.


def member_id(list_id: str, number: int, among: int) -> str:
    """The id that users see and type. It is padded, so that members sort in the list's order."""
    return f"{list_id}.{number:0{len(str(among))}}"


def root(run: RunRow) -> RootId:
    """The list of a member. Any other run is its own root."""
    return RootId(run.parent or run.id)


def load_root(tx: Tx, run_id: str) -> RootId:
    """As `root`, for a caller that has only the run's id."""
    return RootId(tx.value(f"SELECT {ROOT_OF_RUN}", run=run_id))


def scope(tx: Tx, run_id: str, column: str = "run_id") -> str:
    """An SQL condition for the rows of the run `:run`, and of its members if it is a list.

    Any other run gets a plain equality, under which an index also gives the rows in order.
    """
    if tx.value("SELECT kind FROM runs WHERE id = :run", run=run_id) != Kind.LIST:
        return f"{column} = :run"
    return f"{column} IN (SELECT id FROM runs WHERE id = :run OR parent = :run)"


def members(tx: Tx, list_id: str) -> Sequence[RunRow]:
    return tx.rows(RunRow, "SELECT * FROM runs WHERE parent = :run ORDER BY id", run=list_id)


def share(tx: Tx, list_id: str) -> int | None:
    """What each running member may commit: an equal part of all that the stopped ones have left.

    None if no member is running.
    """
    [(running, left)] = tx.rows(
        tuple[int, int],
        """SELECT count(CASE WHEN state = 'running' THEN 1 END) AS running,
                   (SELECT budget FROM runs WHERE id = :run)
                       - sum(CASE WHEN state = 'running' THEN 0 ELSE spent + held END) AS pico
            FROM runs WHERE parent = :run""",
        run=list_id,
    )
    return int(left) // running + 1 if running else None


def in_turn(tx: Tx, list_id: str, share: int) -> Sequence[RunRow]:
    """The members whose ready jobs are next. A started member's free job is first, as it may end it."""
    return tx.rows(
        RunRow,
        """SELECT runs.* FROM runs JOIN (
               SELECT runs.id AS chosen, held > 0 AS busy,
                      CASE WHEN min(CASE WHEN paid_attempt IS NULL THEN worst ELSE 0 END) = 0 AND spent > 0
                               THEN -1
                           WHEN spent + held < :half THEN 0 ELSE (spent + held) / :step END AS turn
               FROM runs CROSS JOIN jobs  -- SQLite then starts from the members, in grouped order.
               WHERE parent = :run AND runs.state = 'running'
                   AND jobs.state = 'waiting' AND run_id = runs.id AND not_before <= :now
               GROUP BY runs.id ORDER BY turn, busy, chosen LIMIT :window
           ) AS next_up ON chosen = runs.id ORDER BY turn, busy, id""",
        run=list_id,
        now=tx.now,
        half=share // 2,
        step=max(1, share // STEPS),
        window=WINDOW,
    )


def ready_jobs(tx: Tx, member_ids: Collection[str]) -> dict[tuple[str, str], list[JobRow]]:
    """These members' ready jobs, by run and channel: as `queue.ready`, but in one query."""
    found = defaultdict(list)
    sql = """SELECT * FROM (
                 SELECT id, run_id, channel, lane_id, attempt, role, route, arm, from_reserve,
                        CASE WHEN paid_attempt IS NULL THEN worst ELSE 0 END AS worst,
                        row_number() OVER (PARTITION BY run_id, channel ORDER BY lane_id, id) AS place
                 FROM jobs WHERE state = 'waiting' AND run_id IN :runs AND not_before <= :now
             ) AS ready WHERE place <= :most ORDER BY place"""
    for job in tx.rows(JobRow, sql, runs=list(member_ids), now=tx.now, most=JOBS_EACH) if member_ids else ():
        found[job.run_id, job.channel].append(job)
    return found


def with_members(tx: Tx, running: Sequence[RunRow]) -> tuple[list[RunRow], dict[str, int]]:
    """These runs and the members whose turn it is; and the share of each list that has one running."""
    list_ids = [run.id for run in running if run.kind == Kind.LIST]
    shares = {list_id: part for list_id in list_ids if (part := share(tx, list_id)) is not None}
    return [*running, *(run for name, part in shares.items() for run in in_turn(tx, name, part))], shares
