"""Finds the items that sweeps have in common."""

from collections import Counter
from collections.abc import Sequence
from math import prod

from producer.kinds.sweep.results.outcomes import ItemRows
from worker.kinds.sweep.design import Item
from worker.kinds.sweep.multiple_choice import words
from worker.kinds.sweep.numerals import plain_number

MAX_LUCK = 0.05  # The chance that two suites have the same key for each id. Three different keys are enough.

Places = dict[int, list[int]]  # By sweep, where each shared item stands in it.


def _question(item: Item) -> tuple[object, str]:
    return item.numbers or item.prompt, item.reference


def _key(item: Item) -> object:
    return words(item.reference) if (number := plain_number(item.reference)) is None else number


def _same_key(one: Item, other: Item) -> bool:
    return one.reference == other.reference or _key(one) == _key(other)


def _same(one: Item, other: Item) -> bool:
    """Whether two items of one id are one. An import has the bare question for a prompt."""
    asked_alike = one.prompt in other.prompt or other.prompt in one.prompt
    return bool(one.prompt and other.prompt) and asked_alike and _same_key(one, other)


def _by_id_alone(ours: Sequence[Item], theirs: Sequence[Item], one_file: bool) -> dict[int, int]:
    """The matches among items of which one side lacks the question, if the keys show one suite.

    Two suites both count from 0, and share many a key. So every id that both have must have the same key
    and group, and those keys must be too varied for that to be luck.
    """
    by_id = {item.id: at for at, item in enumerate(theirs)}
    pairs = {
        at: by_id[item.id]
        for at, item in enumerate(ours)
        if item.id in by_id and not (item.prompt and theirs[by_id[item.id]].prompt)
    }
    for one, other in ((ours[at], theirs[match]) for at, match in pairs.items()):
        if not _same_key(one, other) or len({one.group.casefold(), other.group.casefold()} - {""}) > 1:
            return {}
    keys = Counter(_key(ours[at]) for at in pairs)
    luck = prod((count / len(pairs)) ** count for count in keys.values())
    return pairs if one_file or luck <= MAX_LUCK else {}


def _matches(ours: ItemRows, theirs: ItemRows) -> dict[int, int]:
    """Their place for each of ours. An id alone is trusted only between sweeps of one data file."""
    bought = not (ours.sweep.imported or theirs.sweep.imported)
    if bought and ours.sweep.source.key == theirs.sweep.source.key:
        return {at: at for at in range(min(len(ours), len(theirs)))}
    one_file = ours.sweep.source.data_sha256 == theirs.sweep.source.data_sha256
    by_id = {item.id: at for at, item in enumerate(theirs.items)}
    by_question = {_question(item): at for at, item in enumerate(theirs.items) if item.prompt}
    # From theirs to ours, so that no item is matched twice.
    found = {match: at for at, match in _by_id_alone(ours.items, theirs.items, one_file).items()}
    for at, item in enumerate(ours.items):
        match = by_id.get(item.id)
        if not (one_file and bought) and (match is None or not _same(item, theirs.items[match])):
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
