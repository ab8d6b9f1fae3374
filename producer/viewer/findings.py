"""Each run's findings as its kind renders them: made in the background, and again when the run moves on."""

import hashlib
import logging
import threading
import time
from dataclasses import dataclass, field
from functools import lru_cache

from markupsafe import Markup

from models.store.stored_run import StoredRun
from producer.report.page import findings_of
from producer.report.rendering import scratch_folder

PATIENCE_SECONDS = 0.8  # How long a page waits for them, before it goes out without.
REST = 4  # After making them, rest this many times as long, since the run's workers may share the machine.
KEPT_RUNS = 16
BESIDE = '<a href="./'  # How a link begins to a file beside the report.


@dataclass(frozen=True)
class RenderedFindings:
    html: Markup
    stamp: object  # Of the run as it was then.
    rest_until: float = 0

    @property
    def version(self) -> str:
        return hashlib.sha256(self.html.encode(errors="replace")).hexdigest()[:16]


@dataclass
class LatestFindings:
    """The latest findings of one run, and the thread that makes the next."""

    made: RenderedFindings | None = None
    _maker: threading.Thread | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def get(self, run: StoredRun, stamp: object) -> RenderedFindings | None:
        """The findings, or None before the first. They may lag `stamp`, which is all that changes them."""
        with self._lock:
            due = not self.made or (self.made.stamp != stamp and time.monotonic() >= self.made.rest_until)
            if not due or (self._maker and self._maker.is_alive()):
                return self.made
            maker = self._maker = threading.Thread(target=self._make, args=(run, stamp), daemon=True)
            maker.start()
        maker.join(PATIENCE_SECONDS)
        return self.made

    def _make(self, run: StoredRun, stamp: object) -> None:
        started = time.thread_time()
        try:
            with scratch_folder() as folder:
                html = findings_of(run, folder)
        except OSError as error:
            logging.getLogger(__name__).error("Cannot use a temporary folder: %s", error)
            return
        html = Markup(str(html).replace(BESIDE, f'<a href="/runs/{run.id}/files/'))
        self.made = RenderedFindings(html, stamp, time.monotonic() + REST * (time.thread_time() - started))


@lru_cache(maxsize=KEPT_RUNS)
def latest_findings(run_id: str) -> LatestFindings:
    return LatestFindings()
