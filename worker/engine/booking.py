"""Books replies, however they were delivered."""

from collections import Counter
from collections.abc import Sequence

from models.billing.money import dollars, from_pico
from models.exchange import Finish, Reply, Usage
from models.store import ledger, lists, runs, throttles
from models.store.database import Tx
from models.store.ledger import Entry, Settlement
from worker.providers.base import CallFailed, Remedy


def declined(reply: Reply) -> bool:
    """Whether the provider turned the prompt away without running the model."""
    blamed = reply.finish in (Finish.CONTEXT_OVERFLOW, Finish.CONTENT_FILTER)
    return blamed and not (reply.text or reply.reasoning) and reply.usage in (None, Usage())


def as_failure(refusal: Reply) -> CallFailed:
    """The failure for a prompt declined by a model that has never answered: the set-up may be at fault."""
    return CallFailed(f"It says: {refusal.finish_raw}.", Remedy.GIVE_UP, unbilled=bool(refusal.usage))


def book_replies(tx: Tx, settlements: Sequence[Settlement]) -> None:
    ledger.settle(tx, settlements)
    throttles.answered(tx, Counter(settlement.entry.model.throttle_key for settlement in settlements))
    for settlement in settlements:
        if usd := ledger.overrun(settlement):
            entry = settlement.entry
            runs.stop(tx, lists.root(entry.run_id), runs.RunState.PAUSED, _overran(entry, dollars(usd)))


def _overran(entry: Entry, cost: str) -> str:
    reserved = dollars(from_pico(entry.at_most))
    return (
        f"A call to {entry.model.alias} came to {cost}, where {reserved} was reserved, so the cap cannot be "
        f"kept. Either the server does not hold its output and thinking to max_tokens "
        f"({entry.call.request.max_tokens:,}), or the model's price is set too low."
    )
