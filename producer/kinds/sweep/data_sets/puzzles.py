"""Generates Countdown's puzzles, and the items that ask them."""

import hashlib
import json
import random
from collections.abc import Callable

from models.frozen import Json
from producer.kinds.sweep.options.choices import COUNTDOWN_SIZES, shipped
from worker.planning.templates import Templates

SMALL = tuple(range(1, 14))
LARGE = (25, 50, 75, 100)
LARGE_SHARE = 0.25
TARGETS = range(25, 10_000)

# For each length of a list, the places that a shuffle fills in turn, and the bits that it draws for each.
_SWAPS = [
    [(last, (last + 1).bit_length()) for last in range(length - 1, 0, -1)]
    for length in range(max(COUNTDOWN_SIZES.values()) + 1)
]


def _results(one: int, other: int) -> list[int]:
    """What the legal steps make of two values. Equal ones can be subtracted and divided either way round."""
    differences = [0, 0] if one == other else [abs(one - other)]
    results = [one + other, *differences, one * other]
    if other and not one % other:
        results.append(one // other)
    if one and not other % one:
        results.append(other // one)
    return results


def generate(size: int, seed: str) -> tuple[list[int], int]:
    """Numbers, and a target that was made from them by legal steps.

    The loops over `bits` draw exactly what `choice` and `shuffle` would, whose calls take twice as long.
    """
    draw = random.Random(seed)
    bits = draw.getrandbits
    while True:
        numbers = []
        for _ in range(size):
            kind = LARGE if draw.random() < LARGE_SHARE else SMALL
            while (at := bits(len(kind).bit_length())) >= len(kind):
                pass
            numbers.append(kind[at])
        values = numbers.copy()
        for length in range(size, 1, -1):
            for last, width in _SWAPS[length]:
                while (at := bits(width)) > last:
                    pass
                values[at], values[last] = values[last], values[at]
            results = _results(values.pop(), values.pop())
            while (at := bits(len(results).bit_length())) >= len(results):
                pass
            values.append(results[at])
        if values[0] in TARGETS:
            return numbers, values[0]


def _prompter(template: str, size: int) -> Callable[[list[int], int], str]:
    """Makes a puzzle's prompt. The shipped template only inserts values, which `format` does much faster."""
    templates = Templates({"sweep": template})
    if template != shipped()["prompts"]["countdown"]:
        return lambda numbers, target: templates.render("sweep", numbers=tuple(numbers), target=target)
    frame = templates.render("sweep", numbers=["{}"] * size, target="{target}")
    return lambda numbers, target: frame.format(*numbers, target=target)


def items(suite: str, seed: int, count: int, template: str) -> list[Json]:
    """A suite's first items, as stored. Each depends on its place alone, so a longer sweep has the same."""
    size = COUNTDOWN_SIZES[suite]
    prompt = _prompter(template, size)
    puzzles = (generate(size, f"{suite}/{seed}/{at}") for at in range(count))
    return [
        {"id": str(number), "prompt": prompt(numbers, target), "reference": str(target), "numbers": numbers}
        for number, (numbers, target) in enumerate(puzzles, 1)
    ]


def sha256(items: list[Json]) -> str:
    """The hash of such items. Its fields are fixed, so that the same puzzles keep their hash."""
    blank = {"id": "", "prompt": "", "reference": "", "group": "", "numbers": (), "choices": ()}
    text = json.dumps([blank | item for item in items], check_circular=False)
    return hashlib.sha256(text.encode()).hexdigest()
