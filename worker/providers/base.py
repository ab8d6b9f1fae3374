"""The interface that every backend implements: a function `call`, from an `Attempt` to a `Reply`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum

from models.delivery import Delivery
from models.exchange import Finish, Reply, Request, Usage
from models.spec import ModelSpec
from worker.stop import Stop


class Remedy(StrEnum):
    """What the engine does about a failed call."""

    RETRY = "retry"  # Again after a backoff, a few times.
    SLOW_DOWN = "slow_down"  # A rate limit or an overload: every worker holds this model's calls for a while.
    SET_ASIDE = "set_aside"  # Key, funds, login or certificate: the fault may lie with this worker alone.
    PAUSE = "pause"  # The run's set-up, such as the model's name: no call can work until the user acts.
    GIVE_UP = "give_up"  # This request can never work; the job fails.


class CallFailed(Exception):
    """A call that brought no reply. The message is stored and shown, so it must not hold a key."""

    def __init__(
        self,
        message: str,
        remedy: Remedy,
        *,
        unbilled: bool = False,
        retry_after: float | None = None,
        partial: Reply | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.remedy = remedy
        self.unbilled = unbilled  # Certainly free: never sent, or turned away before the model ran.
        self.retry_after = retry_after
        self.partial = partial  # What had arrived, with its usage if that did.
        self.status = status  # Of the HTTP reply, or the one that an error in a stream stands for.


class IdLost(CallFailed):
    """No answer came to a request that creates a background response, so the provider may hold one."""


class OutOfTime(CallFailed):
    """The provider ended a response for its length. The same request would end in the same way."""


class Declined(CallFailed):
    """The provider turned the prompt itself away, free of charge. Callers get this as a `Reply`."""

    def __init__(self, finish: Finish, why: str) -> None:
        super().__init__(why, Remedy.GIVE_UP, unbilled=True)
        self.reply = Reply(finish=finish, finish_raw=why, usage=Usage())


@dataclass
class Access:
    """What any request to a model's provider needs."""

    model: ModelSpec
    environment: Mapping[str, str] = field(repr=False)  # The worker's variables, keys among them.
    stop: Stop = field(default_factory=Stop, kw_only=True)

    @property
    def key(self) -> str | None:
        return self.environment.get(self.model.key_env or "", "").strip() or None

    @property
    def base_url(self) -> str:
        return (self.model.base_url or self.environment[self.model.base_url_env or ""]).rstrip("/")


def _no_picture(picture_id: str) -> str:
    raise CallFailed(f"The image {picture_id} is not at hand.", Remedy.GIVE_UP, unbilled=True)


@dataclass
class Attempt(Access):
    """One try at one request. The engine fires `stop` at the model's deadline."""

    request: Request
    delivery: Delivery = Delivery.STANDARD  # The one to ask for.
    at_most: Decimal | None = None  # What is reserved, for backends that can cap their own spend.
    arrived: Callable[[], object] = lambda: None  # To call before reading a stream's last block. It may wait.
    picture: Callable[[str], str] = _no_picture  # Gives the PNG with that id, in base64.
    received: int = 0  # Characters so far, which the backend counts up for the live view.
    stored_at: str | None = None  # The path of a response that has ended, and that the provider still keeps.

    @property
    def held_to_max_tokens(self) -> bool:
        """Whether the call's bound in the ledger counts on the server keeping to `max_tokens`."""
        request = self.request
        return self.model.keeps_to_max_tokens(request.effort, tools=request.tools, searches=request.searches)
