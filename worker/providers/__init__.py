"""The one way to call a model. Backends load on first use, so planners can import this package."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from models.config.catalog import check_key
from models.errors import UserError
from models.exchange import Reply
from models.spec import ModelSpec
from worker.providers.base import Access, Attempt, CallFailed, Declined, Remedy
from worker.providers.failures import from_shortage
from worker.providers.parts import check_pictures
from worker.providers.scrub import scrub_message, scrub_reply

T = TypeVar("T")


def backend(access: Access) -> ModuleType:
    """The model's backend, once this worker is known to have what a call needs."""
    model = access.model
    try:
        check_key(model, access.environment)
        if model.base_url_env and not access.environment.get(model.base_url_env):
            raise UserError(f"Its address is missing. Set {model.base_url_env} on each worker.")
        # Each api is the module of its name, with `_` for `-` and `.`.
        return import_module(f"{__name__}.{model.api.replace('-', '_').replace('.', '_')}")
    except (UserError, OSError, ImportError) as error:
        raise from_shortage(error) or CallFailed(str(error), Remedy.SET_ASIDE, unbilled=True) from None


def on_subscription(model: ModelSpec, environment: Mapping[str, str]) -> bool:
    """Whether an agent CLI says that its login on this machine is a subscription's, which bills no call."""
    if model.has_address or model.key_env:
        return False
    access = Access(model, environment)
    return bool(backend(access).on_subscription(access))


@contextmanager
def storable_failures(access: Access) -> Iterator[None]:
    """Whatever the block raises becomes a `CallFailed` that is safe to store."""
    try:
        yield
    except Exception as error:  # A fault of our own must still reach the ledger as an unsettled call.
        raise _storable(error, access.key) from None


def _storable(error: Exception, key: str | None) -> CallFailed:
    if not isinstance(error, CallFailed):
        error = CallFailed(f"Unexpected {type(error).__name__}: {error}", Remedy.GIVE_UP)
    error.args = (scrub_message(str(error), key),)
    error.partial = error.partial and scrub_reply(error.partial, key)
    return error


def storable(attempt: Attempt, step: Callable[[Attempt], T]) -> T | Reply:
    """Takes a step that may give a reply. Raises only `CallFailed`; all that comes out is safe to store."""
    try:
        outcome = step(attempt)
        return scrub_reply(outcome, attempt.key) if isinstance(outcome, Reply) else outcome
    except Declined as declined:
        return scrub_reply(declined.reply, attempt.key)
    except Exception as error:
        raise _storable(error, attempt.key) from None


def _able_backend(attempt: Attempt) -> ModuleType:
    check_pictures(attempt)
    if attempt.request.forced_thinking is not None and not attempt.model.can_force_thinking:
        raise CallFailed(
            f"{attempt.model.api} cannot force a thinking budget.", Remedy.GIVE_UP, unbilled=True
        )
    if attempt.model.subscription and not on_subscription(attempt.model, attempt.environment):
        raise CallFailed(
            f"The run counts on a subscription, and {attempt.model.program} is not logged in to one here, so "
            "its calls could be billed. Log in with the subscription.",
            Remedy.SET_ASIDE,
            unbilled=True,
        )
    return backend(attempt)


def _call(attempt: Attempt) -> Reply:
    reply: Reply = _able_backend(attempt).call(attempt)
    return reply


def _start(attempt: Attempt) -> Reply | str:
    module = _able_backend(attempt)
    outcome: Reply | str = getattr(module, "submit", module.call)(attempt)
    return outcome


def collect(attempt: Attempt, handle: str, *, cancel: bool) -> Reply | CallFailed | None:
    """How the attempt with that id has ended, if it has. Raises `CallFailed` if the provider did not say."""
    with storable_failures(attempt):
        response = backend(attempt).look(attempt, handle, cancel=cancel)
    try:
        return storable(attempt, lambda _: response.conclude()) if response.ended else None
    except CallFailed as failure:
        return failure


def call(attempt: Attempt) -> Reply:
    """Makes one attempt, and waits for its reply."""
    return storable(attempt, _call)


def start(attempt: Attempt) -> Reply | str:
    """Makes one attempt. Where the provider keeps the reply for later, returns the id to collect it by."""
    return storable(attempt, _start)
