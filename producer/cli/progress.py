"""Shows a run's progress until it stops: live on a terminal, as plain lines elsewhere."""

import json
import time
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Group
from rich.live import Live

from models.config.settings import Settings
from models.store.database import DatabaseDown
from models.store.stored_run import StoredRun
from models.store.submissions import Stage
from producer.cli.views.run import live, progress_line
from producer.kinds.contract import hooks_of
from producer.runs import at_providers
from producer.runs.current import keep_current
from producer.runs.follow import follow
from producer.runs.status import RunStatus, take_status
from producer.text.terminal import SIMULATED, console, one_line
from worker.engine.plans import Plans

DRAW_SECONDS = 0.25
DRAW_SHARE = 0.05  # A large run is drawn less often, so that watching takes no more of a core than this.
LINE_SECONDS = 10  # Between two progress lines when not on a terminal.
WAITING_SECONDS = 2  # A shorter wait, such as for workers to notice a new run, is not worth a line.
ESTIMATE_AFTER_SECONDS = 3


class ProgressDisplay:
    def __init__(self, run: StoredRun, settings: Settings, progress_file: str | None) -> None:
        self._run = run
        self._settings = settings
        self._plans = Plans()
        self._console = console(stderr=True)
        self._said: set[str] = set()
        self._waiting_since: dict[str, float] = {}
        self._next_line = time.monotonic() + LINE_SECONDS
        self._first_share: tuple[float, float] | None = None
        self._progress_file = progress_file
        self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)

    def say(self, line: str) -> None:
        """Prints a line above the live view, unless it has been said."""
        if line not in self._said:
            self._said.add(line)
            self._console.print(one_line(line, 2000), soft_wrap=not self._console.is_terminal)

    def until_stopped(self, each_poll: Callable[[StoredRun], bool]) -> None:
        """Draws until the run stops, or `each_poll` answers False."""
        next_draw = 0.0
        took = deque([0.0], maxlen=2)  # One slow drawing, such as the first, does not slow the next.
        with self._live if self._console.is_terminal else nullcontext():
            for seen in follow(self._run):
                try:
                    if isinstance(seen, DatabaseDown):
                        raise seen
                    self._run = seen
                    if (began := time.monotonic()) >= next_draw:
                        self._draw(take_status(seen, self._settings, self._plans))
                        took.append(time.monotonic() - began)
                        next_draw = began + max(DRAW_SECONDS, min(took) / DRAW_SHARE)
                    if not each_poll(seen):
                        return
                except DatabaseDown as outage:
                    self.say(f"{outage} Still trying.")
            self._run = self._run.afresh()
            self._draw(take_status(self._run, self._settings, self._plans))

    def _seconds_left(self) -> float | None:
        now, share = time.monotonic(), hooks_of(self._run.kind).share_done(self._run)
        if self._first_share is None or share < self._first_share[1]:
            self._first_share = now, share
        since, first = self._first_share
        if share == first or now - since < ESTIMATE_AFTER_SECONDS:
            return None
        return (now - since) * (1 - share) / (share - first)

    def _draw(self, status: RunStatus) -> None:
        run = status.run
        keep_current(self._settings, run)
        if run.simulated and not self._console.is_terminal:
            self.say(SIMULATED)
        events = [event for event in hooks_of(run.kind).events(run) if event not in self._said]
        for event in events:
            self.say(event)
        if self._console.is_terminal:
            # The last line is empty, since a ^C echoed after a full one would wrap and leave a stale row.
            self._live.update(Group(live(status, self._seconds_left()), ""), refresh=True)
        else:
            self._print_lines(status)
        if self._progress_file:
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            with Path(self._progress_file).open("a", encoding="utf-8") as file:
                file.write(json.dumps({"time": now, "events": events} | status.fields()) + "\n")

    def _print_lines(self, status: RunStatus) -> None:
        now = time.monotonic()
        for each in status.submitted:
            if each.error or (each.batch and each.stage == Stage.SENT):
                self.say(at_providers.line(each))
        reasons = [] if status.in_flight else status.waiting
        self._waiting_since = {reason: self._waiting_since.get(reason, now) for reason in reasons}
        for reason, since in self._waiting_since.items():
            if now - since >= WAITING_SECONDS:
                self.say(f"Waiting: {reason}")
        if now >= self._next_line:
            self._next_line = now + LINE_SECONDS
            self.say(progress_line(status))
