"""Ranks programs by how their runs did."""

from collections.abc import Iterable

from worker.kinds.optimize.records import Standing
from worker.tools.optimize.records import Attempt, Score, merit

POOL = 4  # The programs that are run again.


def best_of(scores: Iterable[Score | None], minimize: bool) -> Score | None:
    return max(filter(None, scores), key=lambda score: merit(score, minimize), default=None)


def standing_of(name: str, attempt: Attempt) -> Standing:
    own = None if attempt.score == attempt.given else attempt.score
    return Standing(name=name, runs=1, score=attempt.score, own=own, improvements=attempt.improved)


def merged(standings: Iterable[Standing], minimize: bool) -> list[Standing]:
    """One for each program, in the order in which they first appear."""
    groups: dict[str, list[Standing]] = {}
    for each in standings:
        groups.setdefault(each.name, []).append(each)
    return [
        Standing(
            name=name,
            runs=sum(each.runs for each in group),
            score=best_of((each.score for each in group), minimize),
            own=best_of((each.own for each in group), minimize),
            improvements=sum(each.improvements for each in group),
        )
        for name, group in groups.items()
    ]


def pool_of(standings: Iterable[Standing], minimize: bool) -> list[Standing]:
    """The programs most worth another seed. Of two that are level, one that got there by itself goes first,
    and then the one that has had fewer runs."""
    ranked = [
        ((-merit(each.score, minimize), each.own != each.score, each.runs, each.name), each)
        for each in standings
        if each.score is not None
    ]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])[:POOL]]
