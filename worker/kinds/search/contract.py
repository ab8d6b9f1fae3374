"""The output contract, to which an explorer's work is held."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from worker.kinds.search.records import Work
from worker.kinds.search.work_reply import read_review, read_work
from worker.proof.replies.sections import Sections
from worker.proof.state.bank import assemble, with_dependencies
from worker.proof.state.records import LEMMA_ID, Candidate, Claim, Lemma

SECTIONS = ("outside", "lemma", "argument", "open", "answers", "claim")


@dataclass(frozen=True)
class Contract:
    """What one route's work in one round may build on, and what it owes."""

    prefix: str  # Of its lemmas' ids, such as "A2.".
    lemmas: Mapping[str, Lemma]  # Those that it may cite.
    references: str = ""
    owes_answers: bool = False
    rejected: Collection[str] = ()  # The gists of texts that failed an audit.

    def read(self, reply: Sections) -> Work:
        return read_work(self.prefix, self.references, reply)

    def read_review(self, draft: Work, reply: Sections) -> Work:
        return read_review(self.prefix, self.references, draft, reply)

    def text(self, work: Work) -> Candidate:
        """Work that admits to a gap is partial, whatever it claims."""
        own = {lemma.alias for lemma in work.lemmas}
        cited = [name for name in work.cites or re.findall(LEMMA_ID, work.argument) if name not in own]
        cited += [name for lemma in work.lemmas for name in lemma.uses]
        lemmas = (*with_dependencies(cited, self.lemmas), *work.lemmas)
        return assemble(Claim.PARTIAL if work.open_gaps else work.claim, lemmas, work.argument, work.outside)

    def disqualifying(self, work: Work) -> list[str]:
        """Breaches for which the work is not audited at all."""
        rules = {
            "It proves no lemma and claims no solution: a status report is not a result.": (
                work.claim is Claim.PARTIAL and not work.lemmas
            ),
            "It does not answer the earlier objections.": self.owes_answers and not work.answers,
            "It repeats a text that was already rejected.": self.text(work).gist in self.rejected,
        }
        return [breach for breach, broken in rules.items() if broken]

    def breaches(self, work: Work) -> list[str]:
        """All for which the work is sent back."""
        found = self.disqualifying(work)
        if work.claim is Claim.PARTIAL and not work.open_gaps:
            found.append("It is partial, yet does not state the gap that is left.")
        if work.claim is not Claim.PARTIAL and work.open_gaps:
            found.append("It claims to be complete, yet lists an open gap.")
        return found + [f'It says "{phrase}" where an argument is needed.' for phrase in work.evasions]
