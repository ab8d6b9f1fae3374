"""The caps under which a run that is short of money would go on."""

from decimal import ROUND_CEILING, Context, Decimal

from models.billing.money import MAX_BUDGET, from_pico, to_pico
from models.billing.terms import RESERVE_DIVISOR
from models.store import lists
from models.store.database import Tx
from models.store.rows import RunRow

_TWO_DIGITS_UP = Context(prec=2, rounding=ROUND_CEILING)


def needed(tx: Tx, run: RunRow) -> int:
    """The picodollars of a cap that pays for the dearest call that the run has yet to make."""
    dearest = tx.value(
        f"""SELECT max(worst) FROM jobs WHERE state IN ('waiting', 'failed') AND {lists.scope(tx, run.id)}
            AND worst <= :most""",
        run=run.id,
        most=to_pico(MAX_BUDGET),
    )
    return (run.spent + run.held + int(dearest or 0)) * RESERVE_DIVISOR // (RESERVE_DIVISOR - 1) + 1


def larger(tx: Tx, *runs: RunRow) -> Decimal:
    """A round cap for each of these runs: twice what it has, or more if its next call needs that."""
    pico = max(max(2 * run.budget, needed(tx, run)) for run in runs)
    return min(_TWO_DIGITS_UP.plus(from_pico(pico)), MAX_BUDGET)
