"""The one way to call a model. Backends load on first use, so planners can import this package."""

from importlib import import_module

from models.config.catalog import check_key
from models.errors import UserError
from models.exchange import Reply
from worker.providers.base import Attempt, Backend, CallFailed, Declined, Remedy
from worker.providers.failures import from_shortage
from worker.providers.scrub import scrub_message, scrub_reply


def _prepare(attempt: Attempt) -> Backend:
    """The model's backend, once this worker is known to have what the call needs."""
    model = attempt.model
    if attempt.request.forced_thinking is not None and not model.can_force_thinking:
        raise CallFailed(f"{model.api} cannot force a thinking budget.", Remedy.GIVE_UP, unbilled=True)
    try:
        check_key(model, attempt.environment)
        if model.base_url_env and not attempt.environment.get(model.base_url_env):
            raise UserError(f"Its address is missing. Set {model.base_url_env} on each worker.")
        # Each api is the module of its name, with `_` for `-` and `.`.
        backend: Backend = import_module(f"{__name__}.{model.api.replace('-', '_').replace('.', '_')}").call
        return backend
    except (UserError, OSError, ImportError) as error:
        failure = from_shortage(error) or CallFailed(str(error), Remedy.SET_ASIDE)
    failure.collectable = attempt.handle is not None
    failure.unbilled = not failure.collectable
    raise failure


def call(attempt: Attempt) -> Reply:
    """Makes one attempt. Raises only `CallFailed`; what it returns or raises is safe to store."""
    try:
        return scrub_reply(_prepare(attempt)(attempt), attempt.key)
    except Declined as declined:
        return scrub_reply(declined.reply, attempt.key)
    except CallFailed as error:
        failure = error
    except Exception as error:  # A fault of our own must still reach the ledger as an unsettled call.
        failure = CallFailed(f"Unexpected {type(error).__name__}: {error}", Remedy.GIVE_UP)
    failure.args = (scrub_message(str(failure), attempt.key),)
    failure.partial = failure.partial and scrub_reply(failure.partial, attempt.key)
    raise failure from None
