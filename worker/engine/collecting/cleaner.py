"""The duty that deletes stored responses, batches and batch files at their providers."""

import logging
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http import HTTPStatus

from models.spec import ModelSpec
from models.store import lists, remote_files, runs, submissions
from models.store.database import Tx
from models.store.remote_files import QUICK_TRIES, Account, RemoteFile
from models.store.throttles import give_up_seconds
from worker import providers
from worker.engine.collecting.context import WorkerContext
from worker.engine.plans import model_channel
from worker.providers.base import Access, CallFailed
from worker.stop import INTERRUPTED, Stop

log = logging.getLogger(__name__)

IDLE_SECONDS, BUSY_SECONDS = 0.5, 0.05
AT_ONCE = 16  # As many as responses are collected at once, so that deleting keeps up.
DELETE_SECONDS = 20  # For the provider to answer. Meanwhile no other worker tries the same file.
MAX_DOUBLINGS = 12  # Of the first wait: about an hour by default.
KEPT_SECONDS = 30 * 86_400  # By then both vendors have deleted it themselves.
CANNOT_DELETE = (HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.GONE, HTTPStatus.NOT_IMPLEMENTED)


class Cleaner:
    """Deletes the remote files that this worker has the key for: of all runs, or of one. It fails nothing."""

    def __init__(self, context: WorkerContext, run_id: str | None = None) -> None:
        self._context, self._run_id = context, run_id
        self._known: set[Account] = set()  # Those whose earlier failures this process has tried again.
        self._stops: list[Stop] = []

    def step(self) -> float:
        """Deletes some files that are due. Returns the seconds until the next step."""
        with self._context.database.read() as tx:
            accesses = self._reachable(tx)
            due = [one for one in accesses if one not in self._known or remote_files.due(tx, one, 1)]
            pressing = any(remote_files.any_pressing(tx, one) for one in accesses)
        deleted = [self._delete_some(account, accesses[account]) for account in due]
        return 0 if any(deleted) else BUSY_SECONDS if due or pressing else IDLE_SECONDS

    @property
    def busy(self) -> bool:
        """Whether there is a file that it can delete, and that has not had its quick tries."""
        with self._context.database.read() as tx:
            return any(
                account not in self._known or remote_files.any_pressing(tx, account)
                for account in self._reachable(tx)
            )

    def interrupt(self) -> None:
        for stop in self._stops:
            stop.fire(INTERRUPTED)

    def _reachable(self, tx: Tx) -> dict[Account, Access]:
        found = {}
        for account in remote_files.accounts(tx, self._run_id):
            model = submissions.model_of(tx, *account)
            lender, abilities = self._lender(tx, account.run_id, model), self._context.abilities
            if lender and all(abilities.meets(lender, need) for need in model_channel(model).needs):
                found[account] = Access(model, abilities.environment(lender))
        return found

    def _lender(self, tx: Tx, run_id: str, model: ModelSpec) -> lists.RootId | None:
        """The run whose key to use. On a stack, another's goes only to the address that it was lent for."""
        abilities, run = self._context.abilities, runs.get(tx, run_id)
        if abilities.has_borrowed(lists.root(run)) or not (run.stack and model.key_env):
            return lists.root(run)
        plans, _ = self._context.plans.readable(
            tx, runs.by_id(tx, abilities.lenders).values(), planning=False
        )
        for plan in plans.values():
            if any(_address_and_key(other) == _address_and_key(model) for other in plan.spec.models.values()):
                return plan.root
        return None

    def _delete_some(self, account: Account, access: Access) -> bool:
        """Returns whether any file is gone."""
        with self._context.database.write() as tx:
            if account not in self._known:
                remote_files.hurry(tx, account)
            files = remote_files.due(tx, account, AT_ONCE)
            remote_files.postpone(tx, [file._replace(due_at=tx.now + DELETE_SECONDS) for file in files])
        self._known.add(account)
        errors = self._delete(access, files)
        with self._context.database.write() as tx:
            failed = [
                file for file, error in errors.items() if error and self._worth_retrying(tx, file, error)
            ]
            remote_files.remove(tx, list(errors.keys() - failed))
            remote_files.postpone(tx, later := [self._later(tx, file) for file in failed])
            if len(failed) == AT_ONCE:  # The provider or the key is at fault, so the rest would fail too.
                remote_files.postpone_rest(tx, account, later[0].due_at)
        if stuck := next((file for file in failed if file.failures + 1 == QUICK_TRIES), None):
            log.warning("%s is not deleted at its provider yet: %s", stuck.path, errors[stuck])
        return len(failed) < len(files)

    def _delete(self, access: Access, files: Sequence[RemoteFile]) -> Mapping[RemoteFile, CallFailed | None]:
        def delete(file: RemoteFile, stop: Stop) -> CallFailed | None:
            own = replace(access, stop=stop)
            try:
                with providers.storable_failures(own):
                    providers.backend(own).BATCHES(own).delete(file.path)
            except CallFailed as error:
                return error
            return None

        self._stops = [Stop() for _ in files]
        timer = threading.Timer(DELETE_SECONDS, self.interrupt)
        timer.daemon = True
        timer.start()
        try:
            with ThreadPoolExecutor(AT_ONCE, "cleaner") as threads:
                return dict(zip(files, threads.map(delete, files, self._stops), strict=True))
        finally:
            timer.cancel()

    def _worth_retrying(self, tx: Tx, file: RemoteFile, error: CallFailed) -> bool:
        age, timeout = tx.now - file.since, give_up_seconds(self._context.settings.retry_seconds)
        if error.status == HTTPStatus.NOT_FOUND:  # It is probably gone, but a 404 can be a passing one.
            return age < timeout or file.failures + 1 < QUICK_TRIES
        return error.status not in CANNOT_DELETE and age < KEPT_SECONDS

    def _later(self, tx: Tx, file: RemoteFile) -> RemoteFile:
        wait = self._context.settings.retry_seconds * 2 ** min(file.failures, MAX_DOUBLINGS)
        return file._replace(due_at=tx.now + wait, failures=file.failures + 1)


def _address_and_key(model: ModelSpec) -> tuple[str | None, ...]:
    return model.base_url, model.base_url_env, model.key_env
