"""Which choice each key means, and a new order for choices whose order gives that away."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from math import prod
from string import ascii_uppercase

from producer.kinds.sweep.data_sets.problems import DataProblem
from worker.kinds.sweep.multiple_choice import choice, words

SAME_PLACE = 0.9  # With this share of the keys in one place, a model can score by the place alone,
ODDS = 64  # unless the file is so short that chance does that more than once in so many times.

KeyReading = Callable[[str, DataProblem], int | None]  # The place of the choice that a key names.


def _by_letter(key: str, problem: DataProblem) -> int | None:
    labels = [label.upper() for label in problem.labels] or [*ascii_uppercase[: len(problem.choices)]]
    return labels.index(label) if (label := key.strip("().").upper()) in labels else None


def _by_text(key: str, problem: DataProblem) -> int | None:
    if key in problem.choices:
        return problem.choices.index(key)
    folded = [*map(words, problem.choices)]
    return folded.index(words(key)) if words(key) in folded else None


def _by_index(first: int) -> KeyReading:
    def place(key: str, problem: DataProblem) -> int | None:
        number = key.removesuffix(".0")  # pandas writes a column with a gap so.
        at = int(number) - first if number.isdecimal() and len(number) < 3 else -1
        return at if 0 <= at < len(problem.choices) else None

    return place


def _as_replied(key: str, problem: DataProblem) -> int | None:
    """Reads a key as a reply is read: for `B) neon`, and for files that mix letters with texts."""
    letter = choice(key, problem.choices)
    return None if letter is None else ascii_uppercase.index(letter)


READINGS: dict[str, KeyReading] = {
    "letter": _by_letter,
    "text": _by_text,
    "index0": _by_index(0),
    "index1": _by_index(1),
}
_MEANS = {"letter": "a letter", "text": "a choice's text", "index0": "an index", "index1": "an index"}


def _places(reading: KeyReading, problems: Sequence[DataProblem]) -> list[list[int]]:
    """The places of each problem's keys, up to the first problem that the reading does not fit."""
    found = []
    for problem in problems:
        places = [at for key in problem.keys if (at := reading(key, problem)) is not None]
        if len(places) < len(problem.keys):
            break
        found.append(places)
    return found


def _inferred(problems: Sequence[DataProblem], warnings: list[str]) -> list[list[int]]:
    """The keys' places, by the reading that fits the whole file, since one row often fits several."""
    tried = {name: _places(reading, problems) for name, reading in READINGS.items()}
    fitting = {name: places for name, places in tried.items() if len(places) == len(problems)}
    if "letter" in fitting and problems[0].labels:  # The file has said what its keys mean.
        return fitting["letter"]
    # A list's indexes count from 0, unless there are so many rows that some key would have been 0.
    few = ODDS * prod(1 - 1 / len(problem.choices) for problem in problems) >= 1
    if fitting.keys() == {"index0", "index1"} and problems[0].listed and few:
        warnings.append("The keys are read as indexes from 0. If they count from 1, pass --key-is index1.")
        return fitting["index0"]
    if not fitting:
        return max(*tried.values(), _places(_as_replied, problems), key=len)
    for problem, first, *others in zip(problems, *fitting.values(), strict=True):
        if any(other != first for other in others):
            if fitting.keys() == {"index0", "index1"}:
                doubt = (
                    "is neither the letter nor the text of a choice, and as an index may count from 0 or 1"
                )
            else:
                doubt = f"could be {' or '.join(dict.fromkeys(_MEANS[name] for name in fitting))}"
            flags = " or ".join(f"--key-is {name}" for name in fitting)
            raise problem.record.fault(f"the answer {problem.reference!r} {doubt}. Say which, with {flags}.")
    if fitting.keys() == {"index1"}:
        warnings.append("The keys are read as indexes from 1, since one is too large for an index from 0.")
    return next(iter(fitting.values()))


def read_keys(problems: Sequence[DataProblem], key_is: str | None, warnings: list[str]) -> None:
    """Sets `right` in each of these problems, which all have choices."""
    if not (unread := [problem for problem in problems if not problem.right]):
        return
    places = _places(READINGS[key_is], unread) if key_is else _inferred(unread, warnings)
    if len(places) < len(unread):
        misfit = unread[len(places)]
        fault = (
            f"names no choice under --key-is {key_is}"
            if key_is
            else "is neither the letter, the text nor the index of a choice"
        )
        raise misfit.record.fault(
            f"the answer {misfit.reference!r} {fault}. Correct the answer, or check --key-is."
        )
    for problem, right in zip(unread, places, strict=True):
        problem.right = tuple(right)


def order_tells(problems: Sequence[DataProblem]) -> bool:
    """Whether the right choice nearly always stands in one place: first, say, or last."""
    from_start = Counter(problem.right[0] for problem in problems)
    from_end = Counter(len(problem.choices) - problem.right[0] for problem in problems)
    most = max(*from_start.values(), *from_end.values())
    fewest_choices = min(len(problem.choices) for problem in problems)
    return most >= SAME_PLACE * len(problems) and fewest_choices ** min(most - 1, ODDS) >= ODDS


def shuffle(problem: DataProblem, seed: int) -> None:
    """Reorders the choices by the seed and the id alone, so that every model is shown the same order."""
    order = random.Random(f"{seed}/{problem.id}").sample(range(len(problem.choices)), len(problem.choices))
    problem.choices = tuple(problem.choices[at] for at in order)
    problem.right = tuple(map(order.index, problem.right))


def letter_keys(problem: DataProblem) -> None:
    """Makes letters of the keys. A choice that repeats the right one's text is right as well."""
    right = {problem.choices[at] for at in problem.right}
    places = [*problem.right, *(at for at, text in enumerate(problem.choices) if text in right)]
    problem.keys = tuple(ascii_uppercase[at] for at in dict.fromkeys(places))
