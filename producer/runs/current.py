"""The files of a run that must be at hand while it goes on."""

from contextlib import suppress

from models.config.settings import Settings
from models.folder_lock import locked
from models.store.stored_run import StoredRun
from producer.kinds.contract import hooks_of


def keep_current(settings: Settings, run: StoredRun) -> None:
    """Brings them up to date, if its kind has any. Someone who only looks need not be able to write."""
    if write := hooks_of(run.kind).keep_current:
        with suppress(OSError), locked(folder := settings.results / run.id):
            write(run.afresh(), folder)
