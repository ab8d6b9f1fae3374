"""One run as SQL has it, for reviews, views and reports."""

import json
import sys
from base64 import b64decode
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from importlib.metadata import version
from itertools import chain, count, takewhile
from operator import itemgetter
from typing import Any, cast

from models.billing.money import from_pico
from models.billing.terms import Terms, kept_back
from models.errors import UserError
from models.exchange import Reply, Request
from models.frozen import Json
from models.jobs import PROBE, REVIEW_LANE, Call, JobState, JobSummary, probe_request
from models.spec import Kind, RunSpec
from models.store import accounts, documents, lists, pictures, runs, texts
from models.store.accounts import Totals
from models.store.database import Database, Row
from models.store.rows import CallRow, JobRow, RunRow

_JOB = "jobs.id, lanes.key AS lane, jobs.key, jobs.role, jobs.route, jobs.arm, jobs.round, jobs.state"
_JOBS = "jobs JOIN lanes ON lanes.id = jobs.lane_id"


@dataclass(frozen=True)
class Exchange:
    """One attempt: its ledger row, and what was said."""

    job: JobSummary
    call: CallRow
    request: Request
    reply: Reply | None  # For a failed call, what had arrived, if anything.


def _summary(row: Sequence[Any]) -> JobSummary:
    """Of a row that begins with the columns of `_JOB`."""
    job_id, lane, key, role, route, arm, round_, state = row[:8]
    return JobSummary(job_id, lane, key, role, route, arm, round_, JobState(state))


class StoredRun:
    """A run in the database. Its attributes are as they were when loaded; each method asks afresh."""

    def __init__(self, database: Database, row: RunRow) -> None:
        self.database = database
        self.row = row
        self.id = row.id
        self.kind = Kind(row.kind)
        self.title = row.title
        self.state = runs.RunState(row.state)
        self.outcome = row.outcome
        self.reason = row.reason
        self.simulated = bool(row.simulated)
        self.terms = Terms.of(row)
        self.spent = from_pico(row.spent)
        self._pages: dict[str, tuple[int, list[Json]]] = {}  # The last one read of each source.

    @classmethod
    def find(cls, database: Database, name: str | None) -> "StoredRun":
        with database.read() as tx:
            return cls(database, runs.find(tx, name))

    @classmethod
    def load(cls, database: Database, run_id: str) -> "StoredRun":
        with database.read() as tx:
            return cls(database, runs.get(tx, run_id))

    def check_not_deleted(self) -> None:
        if self.row.deleted_at:
            raise UserError(f"Run {self.id} was deleted. `producer ledger {self.id}` still has its calls.")

    def afresh(self) -> "StoredRun":
        return self.load(self.database, self.id)

    def _document(self, name: str) -> Json:
        with self.database.read() as tx:
            return documents.load(tx, self.id, name)

    def _rows(self, row: type[Row], sql: str, **values: object) -> Iterator[Row]:
        with self.database.read() as tx:
            yield from tx.stream(row, sql, run=self.id, **values)

    @cached_property
    def spec(self) -> RunSpec:
        with self.database.read() as tx:
            return runs.spec(tx, self.id)

    @cached_property
    def funds(self) -> Decimal:
        """What ordinary calls may still spend. A member of a list keeps to its share."""
        row = self.row
        room = runs.headroom(row)
        if row.parent:
            with self.database.read() as tx:
                share = lists.share(tx, row.parent) or 0
            room = min(room, share - row.spent - row.held - kept_back(share, row.reserve))
        return from_pico(room)

    def members(self) -> list["StoredRun"]:
        """Those of a list, in order. Any other run has none."""
        with self.database.read() as tx:
            return [StoredRun(self.database, row) for row in lists.members(tx, self.id)]

    @cached_property
    def result(self) -> Json:
        return self._document("result")

    def material(self) -> Json:
        return self._document("material")

    def picture(self, picture_id: str) -> bytes:
        """The PNG with that id. Raises `LookupError` if the run does not hold it."""
        with self.database.read() as tx:
            return b64decode(pictures.load_base64(tx, self.id, picture_id))

    def _page(self, source: str, page: int) -> list[Json]:
        if self._pages.get(source, (None,))[0] != page:
            with self.database.read() as tx:
                self._pages[source] = page, documents.load_page(tx, self.id, source, page)
        return self._pages[source][1]

    def item(self, source: str, at: int) -> Json:
        return self._page(source, at // documents.PAGE_ITEMS)[at % documents.PAGE_ITEMS]

    def items(self, source: str) -> Iterator[Json]:
        return chain.from_iterable(takewhile(bool, (self._page(source, page) for page in count())))

    def items_in_reach(self, source: str) -> Iterator[Json]:
        """Its own, or else those that its list stores for all its members."""
        holder = self if self._page(source, 0) else self.load(self.database, lists.root(self.row))
        if not holder._page(source, 0):
            raise LookupError(f"run {self.id} stores no {source}")
        return holder.items(source)

    def kept(self, make: Callable[[], Json], form: int = 1) -> Json:
        """What `make` returns, stored for next time if the run is stopped. For summaries that are slow.

        `form` numbers its shape: one that was stored in another is made anew.
        """
        if self.state is runs.RunState.RUNNING:
            return make()
        stamp = [
            version("proofmill"),
            form,
            self.state,
            self.row.revision,
            self.row.spent,
            *self.lane_counts(),
        ]
        if (found := self._document("summary")).get("stamp") != stamp:
            found = {"stamp": stamp, "summary": make()}
            with suppress(UserError), self.database.write() as tx:  # A reader need not be able to write.
                documents.store(tx, self.id, "summary", found)
        summary: Json = found["summary"]
        return summary

    def _lanes(self, column: str, keys: Collection[str] | None) -> list[tuple[int, str, str]]:
        """These lanes or all, oldest first. Asked to sort them, SQLite would read the whole run."""
        chosen = "key <> :manager" if keys is None else "key IN :keys"
        sql = f"SELECT id, key, {column} FROM lanes WHERE run_id = :run AND {chosen}"
        return sorted(
            self._rows(tuple[int, str, str], sql, manager=REVIEW_LANE, keys=list(keys or ())),
            key=itemgetter(0),
        )

    def stamps(self, keys: Collection[str] | None = None) -> dict[str, str]:
        return {key: stamp for _, key, stamp in self._lanes("stamp", keys)}

    def results(self, keys: Collection[str] | None = None) -> dict[str, Json]:
        return {key: json.loads(result) for _, key, result in self._lanes("result", keys) if result}

    def open_lanes(self) -> dict[str, Json]:
        """The brief of each, by key."""
        rows = self._rows(
            tuple[str, str], "SELECT key, brief FROM lanes WHERE run_id = :run AND is_open = TRUE ORDER BY id"
        )
        return {key: json.loads(brief) for key, brief in rows if key != REVIEW_LANE}

    def unfinished_jobs(self) -> list[JobSummary]:
        sql = f"""SELECT {_JOB} FROM {_JOBS}
                  WHERE jobs.state IN ('waiting', 'queued', 'running', 'submitted') AND jobs.run_id = :run
                  ORDER BY jobs.id"""
        return [job for job in map(_summary, self._rows(tuple[Any, ...], sql)) if job.lane != REVIEW_LANE]

    def jobs(self, job_id: int | None = None) -> Iterator[tuple[JobSummary, JobRow]]:
        """Each job, or one, with its `payload`, `ending` and `error`."""
        sql = f"""SELECT {_JOB}, jobs.payload, jobs.ending, jobs.error FROM {_JOBS}
                  WHERE lanes.run_id = :run AND jobs.id = coalesce(:job, jobs.id) ORDER BY jobs.id"""
        for row in self._rows(tuple[Any, ...], sql, job=job_id):
            if (job := _summary(row)).lane != REVIEW_LANE:
                yield job, cast(JobRow, row)

    def payload(self, job: JobRow) -> Json:
        """The `Call` or `ToolRun` of a row that `jobs` gave."""
        with self.database.read() as tx:
            return texts.unpack(tx, self.id, job.payload)

    def replies(self) -> Iterator[tuple[JobSummary, Call, Reply]]:
        """The reply that each finished call was read from, streamed in lane order."""
        sql = f"""SELECT {_JOB}, jobs.payload, replies.body FROM {_JOBS}
                  JOIN replies ON replies.job_id = jobs.id AND replies.attempt = jobs.paid_attempt
                  WHERE jobs.state = 'done' AND jobs.run_id = :run ORDER BY jobs.lane_id, jobs.id"""
        with self.database.read() as tx:
            for *job, payload, body in tx.stream(tuple[Any, ...], sql, run=self.id):
                call = Call.model_validate(texts.unpack(tx, self.id, payload))
                yield _summary(job), call, Reply.model_validate(json.loads(body))

    def transcript(self, job_id: int | None = None) -> Iterator[Exchange]:
        """Every attempt of the run, or of one job, streamed in job order."""
        sql = f"""SELECT calls.*, jobs.payload, replies.body, lanes.key AS lane, jobs.key, jobs.round,
                         jobs.state AS job_state
                  FROM {_JOBS} JOIN calls ON calls.job_id = jobs.id
                  LEFT JOIN replies ON replies.job_id = calls.job_id AND replies.attempt = calls.attempt
                  WHERE calls.run_id = :run AND {"calls.job_id = :job" if job_id else "TRUE"}
                  ORDER BY calls.job_id, calls.attempt"""
        with self.database.read() as tx:
            for row in tx.stream(tuple[Any, ...], sql, run=self.id, job=job_id):
                call, (payload, body, lane, key, round_, state) = cast(CallRow, row), row[-6:]
                yield Exchange(
                    JobSummary(
                        call.job_id, lane, key, call.role, call.route, call.arm, round_, JobState(state)
                    ),
                    call,
                    probe_request(call.effort, call.max_tokens)
                    if call.role == PROBE
                    else Request.model_validate(texts.unpack(tx, self.id, payload)["request"]),
                    Reply.model_validate(json.loads(body)) if body else None,
                )

    def calls_after(self, skipped: int) -> Iterator[tuple[CallRow, str]]:
        """What a list shows of the transcript's other calls, each with its place: LANE/KEY."""
        sql = f"""SELECT job_id, calls.attempt, calls.state, calls.role, calls.error, model, effort, finish,
                         hit, miss, cache_write, output, cost, at_most, unreserved, estimated,
                         thought_unasked,
                         lanes.key || '/' || jobs.key AS place
                  FROM {_JOBS} JOIN calls ON calls.job_id = jobs.id WHERE calls.run_id = :run
                  ORDER BY calls.job_id, calls.attempt LIMIT :all OFFSET :skipped"""
        rows = self._rows(tuple[Any, ...], sql, all=sys.maxsize, skipped=skipped)
        return ((cast(CallRow, row), row[-1]) for row in rows)

    def totals(self) -> Totals:
        with self.database.read() as tx:
            return accounts.totals(tx, self.id)

    def totals_by(self, group: str) -> dict[str | None, Totals]:
        """By role, route, arm, model, day or worker."""
        with self.database.read() as tx:
            return {key: sums for (key,), sums in accounts.totals_by(tx, self.id, [group]).items()}

    def lane_counts(self) -> tuple[int, int]:
        """How many lanes are closed, and how many there are."""
        ((closed, total),) = self._rows(
            tuple[int, int],
            """SELECT count(CASE WHEN NOT is_open THEN 1 END), count(*) FROM lanes WHERE run_id = :run
               AND id NOT IN (SELECT id FROM lanes WHERE run_id = :run AND key = :manager)""",
            manager=REVIEW_LANE,
        )
        return closed, total
