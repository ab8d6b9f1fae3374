"""Exact money: integer picodollars in SQL, `Decimal` dollars everywhere else."""

from decimal import ROUND_CEILING, Decimal

MAX_BUDGET = Decimal(1_000_000)  # A BIGINT of picodollars ends near nine million dollars.
UNBOUNDED = Decimal("Infinity")  # The bound of a call that has none. It is never stored.


def to_pico(usd: Decimal) -> int:
    """Dollars as picodollars, rounded up so that a fraction of a picodollar is never hidden."""
    return int(usd.scaleb(12).to_integral_value(ROUND_CEILING))


def from_pico(pico: int | Decimal) -> Decimal:
    return Decimal(pico).scaleb(-12)


def exact(usd: Decimal) -> str:
    """Dollars with every digit and no exponent: the form used in JSON and CSV."""
    return f"{usd.normalize():f}"


def dollars(usd: Decimal) -> str:
    """Dollars for a person to read. A sum that is not zero never looks like zero."""
    if usd == UNBOUNDED:
        return "unbounded"
    if 0 < abs(usd) < Decimal("0.0001"):
        return f"${exact(usd)}"
    return f"${usd:,.2f}" if usd == round(usd, 2) or abs(usd) >= 100 else f"${usd:,.4f}"


def at_most(usd: Decimal) -> str:
    """A bound for a person to read."""
    return "an unbounded sum" if usd == UNBOUNDED else f"at most {dollars(usd)}"
