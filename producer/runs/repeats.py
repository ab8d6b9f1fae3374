"""Recognises a run that is asked for a second time, as by a notebook cell that is run again."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from models.billing.terms import Terms
from models.config.settings import Settings
from models.errors import UserError
from models.store import starters
from models.store.database import Database, Tx
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.kinds.contract import Draft

# Parameters that are neither options nor input: today's prices, and what Lean measured as it read a file.
DERIVED = ("rates", "survey")
NEXT_STEPS = {RunState.PAUSED: "`resume()` goes on with it. ", RunState.FAILED: "`retry()` goes on with it. "}


class AlreadyStarted(UserError):
    """An earlier run stands for the one that was to be started."""

    def __init__(self, run: StoredRun) -> None:
        super().__init__(
            f"Run {run.id} has the same options and input, so it is returned and no other is started. Its "
            f"state is {run.state}. {NEXT_STEPS.get(run.state, '')}To pay for a new run, give fresh=True."
        )
        self.run = run


def _without_derived(params: object) -> object:
    if isinstance(params, dict):
        return {name: _without_derived(value) for name, value in params.items() if name not in DERIVED}
    return list(map(_without_derived, params)) if isinstance(params, list) else params


def _contents(draft: Draft, paths: Sequence[Path]) -> Iterator[str]:
    """What a draft holds, as JSON, without the places where it was read."""

    def placeless(value: object) -> str:
        text = json.dumps(value)
        for path in paths if draft.material else ():
            for place in (path, path.parent):
                text = text.replace(json.dumps(f"{place}/")[:-1], '"')
            text = text.replace(json.dumps(path.name), '""')
        return text

    yield json.dumps(draft.spec.stored() | {"params": _without_derived(draft.spec.params)}, sort_keys=True)
    yield from (placeless(item) for source in sorted(draft.items) for item in draft.items[source])
    yield from map(json.dumps, sorted(draft.pictures))
    yield placeless(draft.material)
    for member in draft.members:
        yield from _contents(member, paths)


def fingerprint(draft: Draft, terms: Terms, name: str | None, paths: Sequence[Path]) -> str:
    """A hash of a run's options, and of the content of the input that was read at `paths`."""
    chosen = replace(terms, reserve=Decimal(0), detached=False, stack=None)
    digest = hashlib.sha256(json.dumps([name, chosen.columns()]).encode())
    for part in _contents(draft, paths):
        digest.update(part.encode())
    return digest.hexdigest()


def check_new(tx: Tx, database: Database, settings: Settings, fingerprint: str, *, named: bool) -> None:
    """Raises `AlreadyStarted` if this user has such a run here that can go on, or that is done and named."""
    for run in starters.own_runs(tx, database, settings, fingerprint):
        if run.state != RunState.CANCELLED and (named or run.state != RunState.DONE):
            raise AlreadyStarted(StoredRun(database, run))
