"""What the viewer answers, apart from HTTP."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, FileSystemLoader
from markupsafe import Markup

from models.billing.money import from_pico
from models.config.settings import Settings
from models.errors import UserError
from models.frozen import Json
from models.store import accounts, browsing, imports, runs
from models.store.browsing import CallQuery
from models.store.database import DatabaseGone
from models.store.ledger import utc
from models.store.read_only import ReadOnlyDatabase
from models.store.runs import RunState
from models.store.schema import NoDatabase, check_schema, open_for_reading
from models.store.stored_run import StoredRun
from producer.kinds.contract import hooks_of
from producer.report.bundle import Bundle, bundle
from producer.report.calls import call_row
from producer.report.page import findings_of, page_values
from producer.report.rendering import LOADER, TEMPLATES, scratch_folder
from producer.runs import at_providers, remarks
from producer.runs.next_steps import next_step
from producer.runs.status import RunStatus, take_status
from producer.viewer.findings import latest_findings
from producer.viewer.panel import panel

MAX_RUNS = 1000
MAX_IN_FLIGHT = 12
MANY_CALLS = 5000  # Such a run opens first. Its findings are worked out once the open page asks again.
_HERE = Path(__file__).parent
_TEMPLATES = TEMPLATES.overlay(loader=ChoiceLoader([FileSystemLoader(_HERE / "templates"), LOADER]))


class NotFound(UserError):
    """The address names no run or call."""


@cache
def assets() -> Bundle:
    """The report's style and script, and the viewer's after them."""
    names = ("viewer.css", "memory.js", "live.js")
    style, *scripts = ((_HERE / "assets" / name).read_text("utf-8") for name in names)
    shared = bundle(math=True)
    return Bundle(shared.style + Markup(style), shared.script + Markup("".join(scripts)))


def _page(name: str, **values: object) -> str:
    blank = {"simulated": False, "sections": [], "subtitle": "", "utc": utc, "duration": remarks.duration}
    return _TEMPLATES.get_template(f"{name}.html.j2").render(blank | values)


def error_page(title: str, message: str) -> str:
    return _page("error", title=title, message=message)


def _commands(status: RunStatus) -> dict[str, str]:
    """What can be done with the run now: each purpose, and its command."""
    run = status.run
    if run.row.deleted_at:
        return {"See what it cost": f"producer ledger {run.id}"}
    commands = {}
    if run.state is RunState.RUNNING:
        if not status.workers:
            commands["Start a worker"] = f"producer resume {run.id}" if run.row.stack else "producer worker"
        commands["Start no more calls"] = f"producer pause {run.id}"
        commands["End it for good"] = f"producer cancel {run.id}"
    elif step := next_step(status):
        commands[step.purpose] = step.command
    return commands | {"Write its files": f"producer report {run.id}"}


class Pages:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._database = open_for_reading(settings)

    def database(self) -> ReadOnlyDatabase:
        """The database, checked each time: it may be made, upgraded or replaced while the viewer is open."""
        try:
            self._database.check_in_place()
        except DatabaseGone:
            self._database = open_for_reading(self._settings)
        check_schema(self._database)
        return self._database

    def find(self, name: str) -> StoredRun:
        database = self.database()
        with database.read() as tx:
            try:
                return StoredRun(database, runs.find(tx, name))
            except UserError as error:
                raise NotFound(str(error)) from None

    def runs(self) -> str:
        listed, spend, bounds = [], {}, {}
        with suppress(NoDatabase), self.database().read() as tx:
            listed, spend = runs.newest_first(tx), accounts.totals_by(tx, None, ("day", "model"))
            bounds = {run.id: accounts.unsettled_bound(tx, run) for run in listed[:MAX_RUNS]}
        return _page(
            "runs",
            title="Runs",
            subtitle=str(self._database),
            sections=[("runs", "Runs"), ("spend", "Spend")] if listed else [],
            runs=listed[:MAX_RUNS],
            older=len(listed[MAX_RUNS:]),
            spend=sorted(spend.items(), key=lambda row: row[0][0] or "", reverse=True),
            bounds=bounds,
            pico=from_pico,
        )

    def run(self, name: str, known_version: str | None) -> str:
        """A run's page, without findings if the browser has their version. None is a page being opened."""
        run = self.find(name)
        status = take_status(run, self._settings)
        running = run.state is RunState.RUNNING
        share_done = hooks_of(run.kind).share_done(run) if running else None
        stamp = (run.state, run.row.revision, run.row.stopped_at, run.spent, status.jobs)
        findings = None
        if not run.row.deleted_at:
            latest = latest_findings(run.id)
            hurried = known_version is None and status.totals.calls > MANY_CALLS
            findings = latest.made if hurried else latest.get(run, stamp)
        behind = not run.row.deleted_at and (findings is None or findings.stamp != stamp)
        values = page_values(run, findings.html if findings else Markup(), status.totals)
        values["sections"].insert(0, ("now", "Status"))
        return _page(
            "run",
            **values,
            status=status,
            in_flight=status.in_flight[:MAX_IN_FLIGHT],
            share_done=share_done,
            at_providers=at_providers.lines(status.submitted, followed=status.calls_in_flight > 0),
            troubles=[*map(str, status.set_aside), *remarks.troubles(status)],
            commands=_commands(status),
            version=findings.version if findings else "",
            known_version=known_version,
            behind=behind,
            moving=running or behind or bool(status.in_flight),
        )

    def calls(self, name: str, query: CallQuery) -> Json:
        run = self.find(name)
        with run.database.read() as tx:
            total, page = browsing.find_calls(tx, run.id, query)
        return {"total": total, "rows": [call_row(call, place) for call, place in page]}

    def call(self, name: str, job: int | str, attempt: int) -> Json:
        """One call of the job with that number or place: that attempt, or with 0 the last."""
        run = self.find(name)
        if found := panel(run, job, attempt):
            return found
        raise NotFound(f"Run {run.id} has no such call.")

    def reply(self, name: str, place: str) -> Json:
        """The text of an imported sample."""
        run = self.find(name)
        with run.database.read() as tx:
            for lane, texts in imports.replies(tx, run.id, browsing.lanes_of(place)):
                return {"text": texts.get(place.removeprefix(f"{lane}/"), "")}
        raise NotFound(f"Run {run.id} has no such reply.")

    def file(self, name: str, file_name: str) -> bytes:
        """A file that lies beside the run's report. It is made afresh, since a viewer has only SQL."""
        run = self.find(name)
        run.check_not_deleted()
        with scratch_folder() as folder:
            for write in (hooks_of(run.kind).write, findings_of):
                write(run, folder)
                for path in folder.iterdir():
                    if path.name == file_name and path.is_file():
                        return path.read_bytes()
        raise NotFound(f"Run {run.id} has no such file.")
