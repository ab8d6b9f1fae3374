"""The strongest partial result of a search that ends unresolved, as a text for the final audit."""

from collections.abc import Mapping

from worker.kinds.search.repeats import Groups, repeats, without_repeats
from worker.kinds.search.state import SearchState
from worker.proof.state.bank import assemble, with_dependencies
from worker.proof.state.records import Candidate, Claim, Lemma

PARTIAL_RESULT = "It is a partial result, and no solution of the problem is claimed."


def partial_text(name: str, audited: Mapping[str, Lemma], same: Groups = ()) -> Candidate:
    """The lemma of this name, last, after all that it needs."""
    needed = with_dependencies([name], audited)
    firsts = repeats(needed, same)
    name, kept = firsts.get(name, name), {each.id: each for each in without_repeats(needed, firsts)}
    lemmas = sorted(with_dependencies([name], kept), key=lambda lemma: lemma.id == name)
    claim = f"The result is Lemma {name}. {PARTIAL_RESULT}"
    authors = tuple(dict.fromkeys(filter(None, (lemma.author for lemma in lemmas))))
    return assemble(Claim.PARTIAL, lemmas, claim).model_copy(update={"authors": authors})


def strongest(state: SearchState) -> Candidate | None:
    """The text that this ending puts to a panel. Once one has been, no other takes its place.

    It is the manager's choice. Failing that, it is the lemma that builds on most others, and the latest.
    """
    if heard := [panel.candidate for panel in state.partials if panel.candidate.round == state.round]:
        return heard[-1] if state.sound(heard[-1]) else None

    def rank(name: str) -> tuple[bool, int]:
        return name == state.chosen, len(with_dependencies([name], state.distinct))

    names = sorted(state.distinct, key=rank)[::-1]
    texts = (partial_text(name, state.audited, state.same) for name in names)
    return next((text.model_copy(update={"round": state.round}) for text in texts if state.sound(text)), None)
