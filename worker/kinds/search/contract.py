"""The output contract, to which an explorer's work is held."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from worker.kinds.search.assumptions import Assumption, with_assumptions
from worker.kinds.search.records import Work
from worker.kinds.search.repeats import Groups, renamed, repeats, without_repeats
from worker.kinds.search.work_reply import quotations, read_review, read_work
from worker.proof.replies.sections import Sections
from worker.proof.replies.words import word
from worker.proof.roles.computations import failure
from worker.proof.roles.library import Library
from worker.proof.state.bank import assemble, with_dependencies
from worker.proof.state.gists import LEMMA_ID
from worker.proof.state.records import Candidate, Claim, Lemma, OutsideResult

SECTIONS = ("outside", "lemma", "argument", "open", "answers", "claim", "notation", "computation")


def failed_computations(work: Work) -> list[str]:
    return list(filter(None, map(failure, work.computations)))


def _with_computations(lemma: Lemma, work: Work) -> Lemma:
    """The lemma with the computations that it names, or else with those that nothing in the work names."""
    proof = lemma.proof.casefold()
    whole = " ".join((work.argument, *(each.proof for each in work.lemmas))).casefold()
    named = tuple(each for each in work.computations if word(each.name) in proof)
    unnamed = tuple(each for each in work.computations if word(each.name) not in whole)
    return lemma.model_copy(update={"computations": named or unnamed})


@dataclass(frozen=True)
class Contract:
    """What one route's work in one round may build on, and what it owes."""

    prefix: str  # Of its lemmas' ids, such as "A2.".
    lemmas: Mapping[str, Lemma]  # Those that it may cite.
    references: str = ""
    owes_answers: bool = False
    rejected: Collection[str] = ()  # The gists of texts that failed an audit.
    first: int = 1  # The number of its first lemma.
    library: Library | None = None
    assumptions: Sequence[Assumption] = ()
    same: Groups | None = None  # With None, a text keeps lemmas that repeat each other.

    def read(self, reply: Sections) -> Work:
        return self._sourced(reply, lambda known: read_work(self.prefix, known, reply, self.first))

    def read_review(self, draft: Work, reply: Sections) -> Work:
        return self._sourced(reply, lambda known: read_review(self.prefix, known, draft, reply, self.first))

    def _sourced(self, reply: Sections, read: Callable[[str], Work]) -> Work:
        """Reads it with the references, and with those of its quotations that the library holds."""
        places = self.library.places(quotations(reply)) if self.library else {}
        if not places:
            return read(self.references)
        work = read("\0".join((self.references, *places)))

        def placed(results: tuple[OutsideResult, ...]) -> dict[str, object]:
            named = (
                each.model_copy(update={"found_in": at.paper.name})
                if (at := places.get(each.quotation))
                else each
                for each in results
            )
            return {"outside": tuple(named)}

        lemmas = tuple(lemma.model_copy(update=placed(lemma.outside)) for lemma in work.lemmas)
        return work.model_copy(update=placed(work.outside) | {"lemmas": lemmas})

    def text(self, work: Work) -> Candidate:
        """The text that auditors see of a work. One that admits to a gap is partial, whatever it claims."""
        work = with_assumptions(work, self.assumptions)
        own = {lemma.alias for lemma in work.lemmas}
        cited = [name for name in work.cites or re.findall(LEMMA_ID, work.argument) if name not in own]
        cited += [name for lemma in work.lemmas for name in lemma.uses]
        lemmas = (
            *with_dependencies(cited, self.lemmas),
            *(_with_computations(each, work) for each in work.lemmas),
        )
        claim = Claim.PARTIAL if work.open_gaps else work.claim
        firsts = {} if self.same is None else repeats(lemmas, self.same)
        argument = renamed(work.argument, firsts)
        return assemble(claim, without_repeats(lemmas, firsts), argument, work.outside, work.computations)

    def disqualifying(self, work: Work) -> list[str]:
        """Breaches for which the work is not audited at all. No disproof goes unheard for its form."""
        rules = {
            "It proves no lemma and claims no solution. State what is proved as a lemma, or claim NOTHING.": (
                work.claim is Claim.PARTIAL and not work.lemmas
            ),
            "It does not answer the earlier objections.": (
                self.owes_answers and not work.answers and work.claim is not Claim.DISPROOF
            ),
            "It repeats a text that was already rejected.": self.text(work).gist in self.rejected,
        }
        return [breach for breach, broken in rules.items() if broken] + failed_computations(work)

    def breaches(self, work: Work) -> list[str]:
        """All for which the work is sent back."""
        if work.nothing:
            return []
        found = self.disqualifying(work)
        if work.claim is Claim.PARTIAL and not work.open_gaps:
            found.append("It is partial, yet does not state the gap that is left.")
        if work.claim is not Claim.PARTIAL and work.open_gaps:
            found.append("It claims to be complete, yet lists an open gap.")
        return found
