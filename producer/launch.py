"""Starts and resumes runs, on a fleet or on the embedded stack."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from models.catalog import Catalog, check_key
from models.errors import UserError
from models.money import dollars, from_pico
from models.settings import environment
from models.spec import ModelSpec, RunSpec
from models.stored_run import RunRecord
from models.terms import Terms
from producer.context import Context
from producer.options import RunOptions
from producer.supervisor import Supervisor
from producer.views.dry_run import print_dry_run
from producer.workload import Draft, Revision
from worker.tools import tool


def _lacks(context: Context, spec: RunSpec) -> list[str]:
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


def _supervisor(context: Context, spec: RunSpec, options: RunOptions) -> Supervisor:
    if lacks := _lacks(context, spec):
        raise UserError(lacks[0])
    if options.progress_file:
        Path(options.progress_file).touch()  # A bad path is an error before any spend.
    return Supervisor(context, options, spec)


def _amended(context: Context, terms: Terms, options: RunOptions, **more: Any) -> Terms:
    given = {
        name: getattr(options, name) for name in ("budget", "daily_budget", "concurrency", "off_peak")
    } | more
    stack = context.stack.home.name if context.stack else None
    changes = {name: value for name, value in given.items() if value is not None}
    return replace(terms, detached=options.detach, stack=stack, **changes)


def launch(context: Context, draft: Draft, options: RunOptions) -> int:
    """Returns the command's exit code."""
    defaults = context.config.defaults.model_dump(exclude={"model"})
    terms = Terms(**defaults, reserve=draft.reserve, winds_down=draft.winds_down, detached=False, stack=None)
    terms = _amended(context, terms, options)
    if options.dry_run:
        print_dry_run(draft, terms, _lacks(context, draft.spec), as_json=options.as_json)
        return 0
    return _supervisor(context, draft.spec, options).start(draft, terms)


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


def resume_run(
    context: Context,
    run: RunRecord,
    revision: Revision | None,
    options: RunOptions,
    *,
    retry_failed: bool = False,
) -> int:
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
    return _supervisor(context, spec, options).resume(
        run.id, terms, revision.items, retry_failed=retry_failed
    )
