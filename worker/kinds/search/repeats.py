"""Lemmas that say the same: how they are told, and how a text comes to hold only one of them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from worker.proof.markdown import paragraphs
from worker.proof.replies.lists import lemmas_mentioned, spelt_out
from worker.proof.state.bank import with_dependencies
from worker.proof.state.gists import LEMMA_ID, gist
from worker.proof.state.records import Lemma

Groups = tuple[tuple[str, ...], ...]  # In each, the ids of lemmas that the manager takes for the same.


def wording(lemma: Lemma) -> str:
    """The gist of what it claims. Under other notation or other conditions, the same words claim another."""
    conditions = sorted(each.statement for each in lemma.outside if not each.source.confirmed)
    return gist(paragraphs(*lemma.setting, lemma.statement, *conditions))


def repeats(lemmas: Iterable[Lemma], groups: Groups) -> dict[str, str]:
    """For each of these lemmas that says the same as one before it, the id of the first that does."""
    held = {lemma.id: lemma for lemma in lemmas}
    classes = {name: wording(lemma) for name, lemma in held.items()}
    for group in groups:
        joined = {classes[name] for name in group if name in held}
        classes = {name: min(joined) if mark in joined else mark for name, mark in classes.items()}
    firsts = {mark: name for name, mark in reversed(classes.items())}
    return {
        name: first
        for name, mark in classes.items()
        # A lemma cannot stand in for one that its own proof needs.
        if held[name] not in with_dependencies([first := firsts[mark]], held)
    }


def renamed(text: str, firsts: Mapping[str, str]) -> str:
    """The text, with each lemma that is a repeat cited by the id of the first."""
    if firsts.keys().isdisjoint(lemmas_mentioned(text)):
        return text
    return re.sub(LEMMA_ID, lambda name: firsts.get(name[0], name[0]), spelt_out(text))


def without_repeats(lemmas: Sequence[Lemma], firsts: Mapping[str, str]) -> tuple[Lemma, ...]:
    """The lemmas that are no repeats. Each takes over the notation and the aliases of its own."""

    def merged(lemma: Lemma) -> Lemma:
        own = [each for each in lemmas if firsts.get(each.id) == lemma.id]
        aliases = [f"also called {each.alias}" for each in own if each.alias not in ("", lemma.alias)]
        setting = (renamed(part, firsts) for each in (lemma, *own) for part in each.setting)
        change = {
            "title": "; ".join(filter(None, (lemma.title, *aliases))),
            "setting": tuple(dict.fromkeys(setting)),
            "statement": renamed(lemma.statement, firsts),
            "proof": renamed(lemma.proof, firsts),
            "uses": tuple(dict.fromkeys(firsts.get(name, name) for name in lemma.uses)),
        }
        return lemma.model_copy(update=change)

    return tuple(merged(lemma) for lemma in lemmas if lemma.id not in firsts) if firsts else tuple(lemmas)
