"""`producer sweep --self-check`: runs the budget guard and the graders on known cases, with no call."""

from collections.abc import Iterator

from models.exchange import Finish, Usage
from producer.kinds.sweep.data_sets import puzzles
from producer.kinds.sweep.options import graders
from producer.kinds.sweep.options.choices import shipped
from worker.kinds.sweep import countdown
from worker.kinds.sweep.design import Answers, Guard, Item
from worker.kinds.sweep.guard import next_cap
from worker.kinds.sweep.samples import Sample

CEILING = 1_000_000  # Leaves every tier room to double.


def _block(cut: int, used: int) -> list[Sample]:
    """Ten replies of `used` tokens, of which `cut` were cut off."""
    return [
        Sample(finish=Finish.LENGTH if at < cut else Finish.STOP, usage=Usage(output=used))
        for at in range(10)
    ]


def checks() -> Iterator[tuple[str, bool]]:
    for name, tier in shipped()["tiers"].items():
        guard, cap = Guard(**tier, ceiling=CEILING), tier["cap"]
        lowest = cap if name in ("long", "edge") else cap // 2
        for case, samples, wanted in (
            ("30% cut off", _block(3, cap), 2 * cap),
            ("20% cut off", _block(2, cap), cap),
            ("short replies, one cut off", _block(1, 1), cap),
            ("short replies, none cut off", _block(0, 1), lowest),
        ):
            yield (
                f"{name} tier, {case}: the cap goes from {cap} to {wanted}",
                next_cap(guard, cap, samples) == wanted,
            )
    numbers, target = puzzles.generate(6, "self-check")
    solution = countdown.solve(numbers, target) or ""
    yield "the Countdown checker accepts the solver's answer", countdown.value(solution, numbers) == target
    for answers, key in ((Answers.NUMERIC, "1,000"), (Answers.LATEX, r"3\sqrt{5}")):
        ballot = graders.grade_key(Item(id="1", prompt="", reference=key), graders.built_in(answers))
        yield f"the {answers} grader reads {key}", ballot.right
