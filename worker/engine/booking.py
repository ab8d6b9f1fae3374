"""Books replies, however they were delivered."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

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
    pause_for_overruns(tx, settlements)


def pause_for_overruns(tx: Tx, settlements: Sequence[Settlement]) -> None:
    """Pauses the run of each call that has cost more than was reserved for it."""
    for settlement in settlements:
        if usd := ledger.overrun(settlement):
            entry = settlement.entry
            runs.stop(tx, lists.load_root(tx, entry.run_id), runs.RunState.PAUSED, _overran(entry, usd))


def _overran(entry: Entry, usd: Decimal) -> str:
    reserved = from_pico(entry.at_most)
    cost = dollars(usd) if usd > reserved else "more than its allowance"
    facts = f"A call to {entry.model.alias} came to {cost}, where {dollars(reserved)} was reserved"
    if entry.model.under_soft_cap:
        return f"{facts} under the soft cap. After a resume, each call reserves at least twice as much."
    return (
        f"{facts}, so the cap cannot be kept. Either the model's price is set too low, or the server does "
        f"not hold its output and thinking to max_tokens ({entry.call.request.max_tokens:,}). In that case, "
        "after a resume each call reserves the model's whole context."
    )
