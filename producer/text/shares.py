"""How a share is written: one rounding for tables, plots and sentences alike."""

NOTHING = "-"


def percent(share: float | None) -> str:
    """A share as `12.3%`. One that is above zero never reads as zero."""
    if share is not None and 0 < round(share, 9) < 0.0005:
        return "<0.1%"
    return NOTHING if share is None else f"{points(share)}%"


def points(share: float, sign: str = "") -> str:
    """A share as `12.3`, rounded twice so that floating point cannot tip equal figures opposite ways."""
    return f"{round(share * 100, 7):{sign}z.1f}"
