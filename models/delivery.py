"""The ways in which a provider can deliver a reply. Each has its own wait and its own price."""

from enum import StrEnum

MINUTE, HOUR = 60, 3600


class Delivery(StrEnum):
    STANDARD = "standard"
    PRIORITY = "priority"  # Never asked for, but a gateway's reply may name it.
    FLEX = "flex"  # On spare capacity, so it may be turned away, or served at the standard price.
    WINDOW_2H = "2h"
    WINDOW_8H = "8h"
    BATCH = "batch"

    @property
    def wait(self) -> int:
        """The seconds within which the vendor aims to reply."""
        return _WAITS.get(self, 0)

    @property
    def deferred(self) -> bool:
        """Whether it waits for hours in a queue of the vendor's, outside the limits on calls at once."""
        return self.wait >= HOUR

    @property
    def in_words(self) -> str:
        return f"the {self} completion window" if self in WINDOWS else f"{self} delivery"


WINDOWS = (Delivery.WINDOW_2H, Delivery.WINDOW_8H)
_WAITS = {
    Delivery.FLEX: 15 * MINUTE,  # No time is promised; this is the time-out that OpenAI advises.
    Delivery.WINDOW_2H: 2 * HOUR,
    Delivery.WINDOW_8H: 8 * HOUR,
    Delivery.BATCH: 24 * HOUR,
}
