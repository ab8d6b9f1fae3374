"""What a run has waiting at its providers, and since when, in words."""

from collections.abc import Sequence

from models.delivery import Delivery
from models.plural import counted
from models.store.ledger import utc
from models.store.submissions import Stage, Waiting
from producer.text.terminal import one_line

SHOWN = 4
STAGES: dict[str, str] = {
    Stage.UNSENT: ", not sent yet",
    Stage.SENDING: ", being sent",
    Stage.CANCELLING: ", being cancelled",
    Stage.READING: ", being collected",
}


def line(waiting: Waiting) -> str:
    delivery = Delivery(waiting.delivery)
    if delivery is Delivery.BATCH:
        where = waiting.batch or "a batch"
    else:
        where = "the background" if delivery is Delivery.STANDARD else delivery.in_words
    calls = f"{counted(waiting.calls, 'call')} to {waiting.channel} in {where}"
    facts = f"{calls} since {utc(waiting.since):%a %H:%M} UTC{STAGES.get(waiting.stage, '')}."
    return one_line(f"At the provider: {facts} {waiting.error or ''}", 400)


def lines(submitted: Sequence[Waiting], *, followed: bool) -> list[str]:
    """Background responses that a worker has `followed` are shown as in flight instead."""
    shown = [each for each in submitted if each.error or Delivery(each.delivery).deferred or not followed]
    rest = sum(each.calls for each in shown[SHOWN:])
    more = [f"At the provider: {counted(rest, 'call')} more, which `status --json` lists."] if rest else []
    return [*map(line, shown[:SHOWN]), *more]
