"""Starts and resumes runs, on a fleet or on the embedded stack."""

import shutil
from dataclasses import replace
from typing import Any

from models.billing.money import dollars, from_pico
from models.billing.terms import Terms
from models.config.catalog import Catalog, check_key
from models.config.settings import environment
from models.errors import UserError
from models.spec import ModelSpec, RunSpec
from models.store import documents, fleet, runs
from models.store.database import Database
from models.store.schema import open_database
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Draft, Revision
from producer.run_options import RunOptions
from producer.text.terminal import plain
from worker.engine.restart import restart
from worker.tools import tool


def lacks(context: Context, spec: RunSpec) -> list[str]:
    """What this machine lacks for the run. On a fleet only the workers need these things."""
    if context.settings.broker_url:
        return []
    found = [problem for name in spec.tools if not tool(name).optional and (problem := tool(name).missing())]
    variables = environment()
    for model in spec.models.values():
        try:
            check_key(model, variables)
        except UserError as error:
            found.append(str(error))
        if model.program and not shutil.which(model.program):
            found.append(
                f"{model.alias} needs the program {model.program}. Install it, or put it on the path."
            )
        if model.base_url_env and not model.simulated and model.base_url_env not in variables:
            found.append(f"{model.alias} reads its address from {model.base_url_env}. Set that variable.")
    return found


def _attach(context: Context, run_id: str, spec: RunSpec) -> None:
    """Lends the embedded stack, if that does the work, the keys and addresses that the run needs."""
    if context.stack:
        names = {name for model in spec.models.values() for name in (model.key_env, model.base_url_env)}
        context.stack.attach(run_id, {name: value for name, value in environment().items() if name in names})


def _connect(context: Context, run_id: str, spec: RunSpec) -> Database:
    """The database, once there is a stack or a broker to do the run's jobs."""
    if problems := lacks(context, spec):
        raise UserError(problems[0])
    if context.stack:
        context.stack.start_if_none()
    database = open_database(context.settings)
    if url := context.settings.broker_url:
        from producer.fleet.broker import claim_broker

        with database.read() as tx:
            database_id = fleet.database_id(tx)
        claim_broker(url, database_id)
    _attach(context, run_id, spec)
    return database


def _amended(context: Context, terms: Terms, options: RunOptions, **more: Any) -> Terms:
    given = {
        name: getattr(options, name) for name in ("budget", "daily_budget", "concurrency", "off_peak")
    } | more
    stack = context.stack.home.name if context.stack else None
    changes = {name: value for name, value in given.items() if value is not None}
    return replace(terms, detached=options.detach, stack=stack, **changes)


def terms_for(context: Context, draft: Draft, options: RunOptions) -> Terms:
    defaults = context.config.defaults.model_dump(exclude={"model"})
    terms = Terms(**defaults, reserve=draft.reserve, winds_down=draft.winds_down, detached=False, stack=None)
    return _amended(context, terms, options)


def start(context: Context, draft: Draft, options: RunOptions) -> StoredRun:
    """Stores the run, which workers then take up. Unless detached, it pauses when `context.stack` closes."""
    run_id, terms = runs.new_id(), terms_for(context, draft, options)
    database = _connect(context, run_id, draft.spec)
    with database.write() as tx:
        runs.create(tx, run_id, plain(draft.title), draft.spec, terms)
        documents.store(tx, run_id, "material", draft.material)
        documents.store_items(tx, run_id, draft.items)
    return StoredRun.load(database, run_id)


def _refreshed(context: Context, model: ModelSpec) -> ModelSpec:
    """The config's present word on a model, so that a resume takes up new prices or a mended address.

    A model that was given on the command line, or that the config now means otherwise, stays as it was.
    """
    catalog = Catalog(context.config)
    try:
        now = catalog.resolve(model.alias)
    except UserError:
        return model
    return model if model.one_off or now.name != model.name else now


def resume(
    context: Context,
    run: StoredRun,
    revision: Revision | None,
    options: RunOptions,
    *,
    retry_failed: bool = False,
) -> StoredRun:
    """Sets a stopped run going again, as `start` does a new one."""
    revision = revision or Revision(run.spec)
    models = {alias: _refreshed(context, model) for alias, model in revision.spec.models.items()}
    spec = revision.spec.model_copy(update={"models": models})
    terms = _amended(context, run.terms, options, reserve=revision.reserve, winds_down=revision.winds_down)
    committed = from_pico(run.row.spent + run.row.held)
    if options.release_unsettled is not None:
        committed = run.spent + options.release_unsettled
    if options.budget is not None and options.budget < committed:
        raise UserError(
            f"--budget is the cap for the whole run, which has committed {dollars(committed)}. Give more."
        )
    retry_failed |= run.state == "failed"
    database = _connect(context, run.id, spec)
    restart(
        database,
        run.id,
        terms,
        spec,
        revision.items,
        retry_failed=retry_failed,
        unsettled_usd=options.release_unsettled,
    )
    return StoredRun.load(database, run.id)


def replace_stack(context: Context, run: StoredRun) -> None:
    """Goes on with a run whose embedded stack has died."""
    _attach(context, run.id, run.spec)
    if run.state is runs.RunState.RUNNING:
        restart(run.database, run.id, run.terms, run.spec)
