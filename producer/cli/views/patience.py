"""What `--patience` chooses and saves, in words and as JSON."""

from decimal import Decimal

from models.billing.money import dollars, exact
from models.delivery import HOUR, MINUTE, Delivery
from models.frozen import Json
from models.plural import counted
from producer.runs.patience import DAY, Choice, Outlook


def about(*usd: Decimal) -> str:
    return " to ".join(dict.fromkeys(dollars(round(each, 2) if each >= 1 else each) for each in usd))


def _long(seconds: float) -> str:
    if seconds >= 3 * DAY:
        return f"{seconds / DAY:,.0f} days"
    return f"{round(seconds / HOUR, 1):g} h" if seconds >= HOUR else f"{round(seconds / MINUTE, 1):g} min"


def _in_words(choice: Choice) -> str:
    off = f"{1 - choice.share:.0%} off"
    if choice.off_peak:
        saving = f", {off} the peak price" if choice.share < 1 else ""
        return f"{choice.model} waits up to {_long(choice.wait)} for off-peak hours{saving}"
    if choice.delivery is Delivery.STANDARD:
        return f"{choice.model} has no cheaper delivery within that time"
    return f"{choice.model} uses {choice.delivery.in_words}, {off}, and waits up to {_long(choice.wait)}"


def choices(outlook: Outlook) -> str:
    return f"With --patience, {'; '.join(map(_in_words, outlook.choices)) or 'a free model saves nothing'}."


def offer(outlook: Outlook) -> str:
    cheaper = (each for each in outlook.choices if each.share < 1)
    return f"If you can wait, add --patience 24h: {'; '.join(map(_in_words, cheaper))}."


def _saving(outlook: Outlook) -> tuple[Decimal, Decimal]:
    (low, high), (less_low, less_high) = outlook.standard.usd, outlook.estimate.usd
    return low - less_low, high - less_high


def lines(outlook: Outlook, at_once: int | None) -> list[str]:
    if not outlook.wait:
        return [choices(outlook)]
    fewest, most = outlook.waits(at_once)
    waits = counted(most, "wait") if fewest == most else f"{fewest:,} to {most:,} waits"
    longest = " to ".join(dict.fromkeys(_long(each * outlook.wait) for each in (fewest, most)))
    saving = sorted(_saving(outlook))
    saves = f", and saves {about(*saving)}" if saving[1] else ""
    return [
        choices(outlook),
        f"The run then costs about {about(*outlook.estimate.usd)}{saves}.",
        f"It has {waits} in a row. If each is used in full, it takes {longest}, and more if calls fail.",
    ]


def ends(usd: tuple[Decimal, Decimal]) -> Json:
    return {"low": exact(usd[0]), "high": exact(usd[1])}


def fields(outlook: Outlook, at_once: int | None) -> Json:
    fewest, most = outlook.waits(at_once) if outlook.wait else (0, 0)
    return {
        "seconds": outlook.seconds,
        "models": {
            each.model: {
                "delivery": "off-peak" if each.off_peak else each.delivery,
                "share": exact(round(each.share, 4)),
                "wait_seconds": each.wait,
            }
            for each in outlook.choices
        },
        "standard_usd": ends(outlook.standard.usd),
        "saving_usd": ends(_saving(outlook)),
        "waits": {"low": fewest, "high": most},
        "longest_seconds": most * outlook.wait,
    }
