"""Starts and resumes runs, on a fleet or on the embedded stack."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from models.billing.money import dollars, from_pico
from models.billing.terms import Terms
from models.config.catalog import check_key, check_search_price
from models.config.settings import environment
from models.errors import UserError
from models.spec import Kind, ModelSpec, RunSpec
from models.store import documents, fleet, ledger, lists, pictures, runs, starters
from models.store.database import Database, Tx
from models.store.lists import RootId
from models.store.schema import check_writable, open_database
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.kinds.contract import Draft, Revision, hooks_of
from producer.run_options import RunOptions
from producer.runs import affording, patience, repeats
from producer.text.terminal import plain
from worker.engine.restart import check_resumable, restart
from worker.kinds.list.planner import ListParams
from worker.tools import tool


def lacks(context: Context, spec: RunSpec) -> list[str]:
    """What this machine lacks for the run. On a fleet only the workers need these things."""
    if context.settings.broker_url:
        return []
    found = [*filter(None, (tool(name).missing() for name in spec.tools if not tool(name).optional))]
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


def _attach(context: Context, root: RootId, spec: RunSpec) -> None:
    """Lends the embedded stack, if that does the work, the keys and addresses that the run needs."""
    if context.stack:
        names = {name for model in spec.models.values() for name in (model.key_env, model.base_url_env)}
        variables = {name: value for name, value in environment().items() if name in names}
        context.stack.attach(root, variables)


def _connect(context: Context, root: RootId, spec: RunSpec) -> Database:
    """The database, once there is a stack or a broker to do the run's jobs."""
    if problems := lacks(context, spec):
        raise UserError(problems[0])
    if context.stack:
        check_writable(Database(context.settings))
        context.stack.start_if_none()
    database = open_database(context.settings)
    if url := context.settings.broker_url:
        from producer.fleet.broker import claim_broker

        with database.read() as tx:
            database_id = fleet.database_id(tx)
        claim_broker(url, database_id)
    _attach(context, root, spec)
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


def _member_cap(spec: RunSpec, terms: Terms) -> Decimal:
    """The cap of each member of a list with this spec and these terms."""
    each = ListParams.model_validate(spec.params).budget_each
    return terms.budget if each is None else each


def unaffordable(draft: Draft, terms: Terms) -> str | None:
    """Why the run may not start under its caps."""
    each = ListParams.model_validate(draft.spec.params).budget_each if draft.members else None
    return affording.refusal(draft, terms, each)


def _store(tx: Tx, run_id: str, draft: Draft, terms: Terms, parent: str | None = None) -> None:
    runs.create(tx, run_id, plain(draft.title), draft.spec, terms, simulated=draft.simulated, parent=parent)
    documents.store(tx, run_id, "material", draft.material)
    documents.store_items(tx, run_id, draft.items)
    pictures.store(tx, run_id, draft.pictures)
    for number, member in enumerate(draft.members, 1):
        cap = _member_cap(draft.spec, terms)
        theirs = replace(terms, budget=cap, reserve=member.reserve, winds_down=member.winds_down)
        _store(tx, lists.member_id(run_id, number, len(draft.members)), member, theirs, run_id)


def start(
    context: Context, draft: Draft, options: RunOptions, paths: Sequence[Path] = (), *, once: bool = False
) -> StoredRun:
    """Stores the run, which workers then take up. Unless detached, it pauses when `context.stack` closes.

    `paths` are where its input was read. With `once`, a repeat of an earlier run raises `AlreadyStarted`.
    """
    run_id = RootId(runs.new_id("list-" if draft.members else ""))
    terms = terms_for(context, draft, options)
    if why := unaffordable(draft, terms):
        raise UserError(f"Nothing was started. {why}")
    database = _connect(context, run_id, draft.spec)
    draft = patience.draft_with(draft, options.patience)
    fingerprint = repeats.fingerprint(draft, terms, options.name, paths)
    with database.write() as tx:  # Writers take turns, so of two that race, the second finds the first's run.
        if once:
            repeats.check_new(tx, database, context.settings, fingerprint, named=bool(options.name))
        _store(tx, run_id, draft, terms)
        starters.record(tx, database, run_id, fingerprint)
    if context.stack:
        context.stack.announce_work()
    return StoredRun.load(database, run_id)


def _models(context: Context, run: StoredRun, spec: RunSpec, options: RunOptions) -> dict[str, ModelSpec]:
    """The models to go on with. One whose server has exceeded `max_tokens` is not trusted to obey it."""
    with run.database.read() as tx:
        overran = ledger.past_max_tokens(tx, run.id)
    soft_cap = run.spec.soft_cap if options.soft_cap is None else options.soft_cap
    models = {}
    for alias, stored in spec.models.items():
        model = context.current(stored).model_copy(update={"soft_cap": soft_cap, "web": stored.web})
        if model.web:
            check_search_price(model)
        if alias in overran and not (model.open_ended or model.max_tokens_limits):
            model = model.model_copy(update={"max_tokens_limits": "nothing"})
        models[alias] = model
    return models


def lacks_prompts(spec: RunSpec) -> bool:
    """Whether a migration has set the run's prompts aside. A resume gives it the shipped ones."""
    return not spec.prompts and spec.kind not in (Kind.SWEEP, Kind.LIST)


def _revised(
    context: Context, run: StoredRun, revision: Revision, options: RunOptions
) -> tuple[RunSpec, Terms]:
    changes: dict[str, object] = {"models": _models(context, run, revision.spec, options)}
    if lacks_prompts(revision.spec):
        from worker.planning.templates import load_prompts  # Jinja would slow every start.

        changes["prompts"] = load_prompts()
    terms = _amended(context, run.terms, options, reserve=revision.reserve, winds_down=revision.winds_down)
    seconds = patience.of(run.spec) if options.patience is None else options.patience
    return patience.applied(revision.spec.model_copy(update=changes), seconds), terms


def _restart_members(
    context: Context, run: StoredRun, revision: Revision, options: RunOptions, *, retry_failed: bool
) -> None:
    """Restarts a list's members. It is held meanwhile, so that none starts before all have their share."""
    _, terms = _revised(context, run, revision, options)
    before, cap = _member_cap(run.spec, run.terms), _member_cap(revision.spec, terms)
    shared = replace(
        options, daily_budget=terms.daily_budget, concurrency=terms.concurrency, off_peak=terms.off_peak
    )
    more_money = cap > before or terms.budget > run.terms.budget or options.release_unsettled is not None
    more_money |= bool(options.soft_cap) and not run.spec.soft_cap
    with run.database.write() as tx:
        runs.hold(tx, run.id)
        if options.release_unsettled is not None:  # A wrong amount is refused before any member is touched.
            simulated_models = [model.alias for model in run.spec.models.values() if model.simulated]
            ledger.release(tx, run.id, options.release_unsettled, simulated_models)
    for member in run.members():
        if member.state is runs.RunState.CANCELLED:
            continue
        if member.state is runs.RunState.DONE and not (retry_failed or member.id in revision.members):
            can_do_more = more_money and member.terms.winds_down  # It spends all that it is given.
            if not can_do_more or hooks_of(member.kind).settled(member):
                continue
        own = revision.members.get(member.id) or Revision(member.spec)
        # A cap that one problem was given by name stays, until it is done or that of them all changes.
        stays = cap == before and member.state is not runs.RunState.DONE
        spec, theirs = _revised(context, member, own, replace(shared, budget=None if stays else cap))
        again = retry_failed or member.state is runs.RunState.FAILED
        restart(
            run.database, member.id, theirs, spec, own.items, retry_failed=again, give_up_lost=retry_failed
        )


def _restart_list_of(context: Context, member: StoredRun, options: RunOptions) -> None:
    """Restarts a member's list. The other members stay as they are."""
    run = StoredRun.load(member.database, lists.root(member.row))
    detach = options.detach or (run.state is runs.RunState.RUNNING and run.terms.detached)
    restart(run.database, run.id, _amended(context, run.terms, RunOptions(detach=detach)), run.spec)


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
    spec, terms = _revised(context, run, revision, options)
    committed = from_pico(run.row.spent + run.row.held)
    if options.release_unsettled is not None:
        committed = run.spent + options.release_unsettled
    if options.budget is not None and options.budget < committed:
        raise UserError(
            f"--budget is the cap for the whole run, which has committed {dollars(committed)}. Give more."
        )
    check_resumable(StoredRun.load(run.database, lists.root(run.row)).row)
    database = _connect(context, lists.root(run.row), spec)
    if run.kind is Kind.LIST:
        _restart_members(context, run, revision, options, retry_failed=retry_failed)
    restart(
        database,
        run.id,
        terms,
        spec,
        revision.items,
        retry_failed=retry_failed or run.state == "failed",
        give_up_lost=retry_failed,
        unsettled_usd=options.release_unsettled,
    )
    if revision.title:
        with database.write() as tx:
            runs.rename(tx, run.id, plain(revision.title))
    if run.row.parent:
        _restart_list_of(context, run, options)
    return StoredRun.load(database, run.id)


def replace_stack(context: Context, run: StoredRun) -> None:
    """Goes on with a run whose embedded stack has died."""
    _attach(context, lists.root(run.row), run.spec)
    if run.state is not runs.RunState.RUNNING:
        return
    stopped = runs.WITH_ITS_LIST.format(run.id)
    for each in (*(member for member in run.members() if member.reason == stopped), run):
        restart(run.database, each.id, each.terms, each.spec)
    if run.row.parent:
        _restart_list_of(context, run, RunOptions())
