"""The arms, rules and prices of an imported sweep: from the flags, the file or the defaults."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from models.billing.pricing import Rates
from models.errors import UserError
from models.exchange import SERVER_DEFAULT
from models.frozen import Frozen
from producer.kinds.sweep.options.choices import Listed, shipped
from worker.kinds.sweep.design import MAX_SAMPLES, Answers, Arm, Select, StopRule, Ties

USUAL_SIZES = (1, 2, 4, 8, 16, 32, 64)
FREE = Rates(miss=Decimal(0), output=Decimal(0))
_ARM = re.compile(r"(?:(.*?)\s*[x×*]\s*)?(\d{1,6})", re.ASCII)


class ImportOptions(Frozen):
    """The options of `import`. Each field is the flag of that name."""

    columns: Annotated[tuple[str, ...], Listed] = ()
    data: Path | None = None
    arms: Annotated[tuple[str, ...], Listed] = ()
    stop: StopRule | None = None
    ties: Ties | None = None
    select: Select | None = None
    price: tuple[str, ...] = ()
    answers: Answers | None = None
    grader: str | None = None
    scorer: str | None = None
    credit: str | None = None


def parse_arms(names: Sequence[str]) -> list[tuple[str, int]]:
    """Each arm's effort, which is empty for an arm that every effort is to have, and its samples."""
    found = []
    for name in (arm for given in names for arm in shipped()["presets"].get(given.lower(), [given])):
        if not (match := _ARM.fullmatch(name.strip().lower())) or not 1 <= int(match[2]) <= MAX_SAMPLES:
            raise UserError(f"Unknown arm {name!r}. Write 1 to {MAX_SAMPLES} samples, such as x8 or lowx8.")
        found.append((match[1] or "", int(match[2])))
    return found


def arms_for(sizes: Mapping[str, int], wanted: Sequence[tuple[str, int]]) -> list[Arm]:
    """Those of the wanted arms that have a pool. `sizes` has the fewest samples of an item in each."""
    wanted = wanted or [
        (effort, size)
        for effort, most in sizes.items()
        for size in sorted({min(most, usual) for usual in USUAL_SIZES})
    ]
    arms = (
        Arm(effort=effort, samples=size) for given, size in wanted for effort in ([given] if given else sizes)
    )
    return [arm for arm in dict.fromkeys(arms) if arm.level in sizes or arm.name in sizes]


def lone_effort(wanted: Sequence[tuple[str, int]]) -> str:
    """What to call the samples of a file that names no effort."""
    efforts = {effort for effort, _ in wanted if effort}
    return efforts.pop() if len(efforts) == 1 else SERVER_DEFAULT


def parse_price(text: str) -> Rates:
    if len(rates := [rate.strip().removeprefix("$") for rate in text.split(",")]) != 3:
        raise UserError("--price takes HIT,MISS,OUTPUT in USD per million tokens, such as 0.02,0.66,1.98.")
    return Rates.from_user(dict(zip(("hit", "miss", "output"), rates, strict=True)), "--price")


def parse_prices(given: Sequence[str]) -> dict[str, Rates]:
    """The rates by model. Those for all the others stand under the empty name."""
    return {model.strip(): parse_price(price) for text in given for model, _, price in [text.rpartition("=")]}
