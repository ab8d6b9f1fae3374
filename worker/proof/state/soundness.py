"""The rule for results that use one another: **a result is sound only if all that it rests on is.**"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from models.reachable import reachable

Uses = Mapping[str, Collection[str]]  # By name, the names of the results that each uses directly.


def reached(links: Uses, start: Iterable[str]) -> set[str]:
    """These names, and all that the links lead to from them."""
    return reachable(start, lambda name: links.get(name, ()))


def users_of(uses: Uses) -> dict[str, list[str]]:
    """The same links, turned round."""
    users: dict[str, list[str]] = {name: [] for name in uses}
    for name, used in uses.items():
        for other in used:
            users.setdefault(other, []).append(name)
    return users


def sound(uses: Uses, passed: Collection[str]) -> list[str]:
    """The results that passed and rest only on such, each after what it uses. None is on a circle."""
    order = TopologicalSorter(uses)
    with suppress(CycleError):  # The sorter still hands out all that rests on no circle.
        order.prepare()
    found: list[str] = []
    while ready := [name for name in order.get_ready() if name in passed]:
        found += ready
        order.done(*ready)
    return found


def on_circles(uses: Uses) -> set[str]:
    """The results that rest on themselves."""
    suspects = set(uses) - {*sound(uses, uses), *sound(users_of(uses), uses)}
    among = {name: suspects.intersection(uses[name]) for name in suspects}
    return {name for name in suspects if name in reached(among, among[name])}
