"""Finds the items that sweeps have in common."""

from collections.abc import Sequence

from producer.kinds.sweep.outcomes import ItemRows
from worker.kinds.sweep.design import Item

Places = dict[int, list[int]]  # By sweep, where each shared item stands in it.


def _question(item: Item) -> tuple[object, str]:
    return item.numbers or item.prompt, item.reference


def _same(one: Item, other: Item) -> bool:
    """Whether two items of one id are one. An import has the bare question, or none, for a prompt."""
    asked_alike = one.prompt in other.prompt or other.prompt in one.prompt
    return one.reference == other.reference and asked_alike


def _matches(ours: ItemRows, theirs: ItemRows) -> dict[int, int]:
    """Their place for each of ours. An id alone is trusted only within one file, as files count from 1."""
    if ours.sweep.source.key == theirs.sweep.source.key:
        return {at: at for at in range(min(len(ours), len(theirs)))}
    one_file = ours.sweep.source.data_sha256 == theirs.sweep.source.data_sha256
    by_id = {item.id: at for at, item in enumerate(theirs.items)}
    by_question = {_question(item): at for at, item in enumerate(theirs.items) if item.prompt}
    found: dict[int, int] = {}  # From theirs to ours, so that no item is matched twice.
    for at, item in enumerate(ours.items):
        match = by_id.get(item.id)
        if not one_file and (match is None or not _same(item, theirs.items[match])):
            match = by_question.get(_question(item))
        if match is not None:
            found.setdefault(match, at)
    return {at: match for match, at in found.items()}


def groups(sweeps: Sequence[ItemRows], least_share: float) -> list[Places]:
    """The sweeps in groups. Each joins the first with which it shares that much of the smaller side."""
    found: list[Places] = []
    for number, rows in enumerate(sweeps):
        for group in found:
            first = next(iter(group))
            matches = _matches(sweeps[first], rows)
            kept = [at for at, place in enumerate(group[first]) if place in matches]
            if kept and len(kept) >= least_share * min(len(group[first]), len(rows)):
                group |= {member: [places[at] for at in kept] for member, places in group.items()}
                group[number] = [matches[place] for place in group[first]]
                break
        else:
            found.append({number: list(range(len(rows)))})
    return found
