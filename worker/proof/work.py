"""Reads what an explorer hands in, and holds it to the output contract."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from worker.proof.bank import assemble, with_dependencies
from worker.proof.records import LEMMA_ID, Candidate, Claim, Lemma, OutsideResult, Source
from worker.proof.route_records import Work
from worker.proof.sections import Malformed, Sections, fields, filled, lemma_name, names_in, word

SECTIONS = ("outside", "lemma", "argument", "open", "answers", "claim")
MAX_LEMMAS = 100  # More in one reply is a model caught in a loop.
MIN_QUOTATION = 20  # Characters. Anything shorter could be found in any paper.

_EVASION = re.compile(
    r"\b(?:(?:is|are) routine|routine (?:to|argument|calculation|check|computation|verification)"
    r"|left to the reader|details are omitted|omit the (?:details|proof)"
    r"|(?:problem|conjecture|question) (?:is|remains) (?:still )?open|open (?:problem|conjecture)"
    r"|should be possible|(?:seems|looks) promising)\b",
    re.IGNORECASE,
)


def _outside(body: str, references: str) -> OutsideResult:
    """A source other than "standard" counts only if it is found in the references."""
    said = fields(body, "name", "statement", "source")
    name = (said["name"] or said[""].partition("\n")[0] or "Unnamed result").strip("*_ .")
    result = OutsideResult(name=name, statement=said["statement"])
    if word(said["source"]).startswith(Source.STANDARD):
        return result.model_copy(update={"source": Source.STANDARD})
    quotation = " ".join(max(re.split('["“”]', said["source"]), key=len).split())
    if len(quotation) >= MIN_QUOTATION and quotation in " ".join(references.split()):
        return result.model_copy(update={"source": Source.REFERENCE, "quotation": quotation})
    return result


@dataclass(frozen=True)
class Contract:
    """What one route's work in one round may build on, and what it owes."""

    prefix: str  # Of its lemmas' ids, such as "A2.".
    lemmas: Mapping[str, Lemma]  # Those that it may cite.
    references: str = ""
    owes_answers: bool = False
    rejected: Collection[str] = ()  # The gists of texts that failed an audit.

    def read(self, reply: Sections) -> Work:
        outside = tuple(_outside(body, self.references) for body in reply.every("outside"))
        claim = reply.choice("claim", Claim)
        return Work(
            claim=claim,
            argument=reply.joined("argument") if claim is Claim.PARTIAL else reply.required("argument"),
            lemmas=self._read_lemmas(reply, outside),
            outside=outside,
            open_gaps=tuple(reply.every("open")),
            answers=reply.joined("answers"),
        )

    def read_review(self, draft: Work, reply: Sections) -> Work:
        """A review should write out the whole work. What it leaves out is taken from the draft."""
        tags = {tag for tag, _ in reply.found}
        if (
            reply.every("lemma")
            or reply.every("argument")
            or tags.isdisjoint(("unchanged", "open", "answers"))
        ):
            work = self.read(reply)
            cited = with_dependencies(
                re.findall(LEMMA_ID, work.argument), {each.id: each for each in draft.lemmas}
            )
            work = work.model_copy(update={"lemmas": work.lemmas or cited})
        else:
            claim = reply.choice("claim", Claim) if "claim" in tags else draft.claim
            open_gaps = tuple(reply.every("open")) or draft.open_gaps
            work = draft.model_copy(update={"claim": claim, "open_gaps": open_gaps})
        return work.model_copy(update={"answers": reply.joined("answers") or draft.answers})

    def _read_lemmas(self, reply: Sections, outside: tuple[OutsideResult, ...]) -> tuple[Lemma, ...]:
        said = [fields(body, "name", "uses", "statement", "proof") for body in reply.every("lemma")]
        if len(said) > MAX_LEMMAS:
            raise Malformed(f"it has over {MAX_LEMMAS} lemmas")
        if not all(each["statement"] and filled(each["proof"]) for each in said):
            raise Malformed("a lemma lacks its `statement:` or its `proof:`")
        ids = [f"{self.prefix}{number}" for number in range(1, len(said) + 1)]
        names = [lemma_name(each["name"]) for each in said]
        own = dict(zip(names, ids, strict=True))
        lemmas = []
        for each, name, lemma_id in zip(said, names, ids, strict=True):
            text = "\n".join((each["uses"], each["statement"], each["proof"]))
            # An id that is used without being declared is a dependency all the same.
            cited = [*filter(own.__contains__, names_in(each["uses"])), *re.findall(LEMMA_ID, text)]
            uses = dict.fromkeys(own.get(token, token) for token in cited)
            lemmas.append(
                Lemma(
                    id=lemma_id,
                    alias="" if name == lemma_id else name,
                    statement=each["statement"],
                    proof=each["proof"],
                    uses=tuple(used for used in uses if used != lemma_id),
                    outside=tuple(result for result in outside if word(result.name) in text.casefold()),
                )
            )
        return tuple(lemmas)

    def text(self, work: Work) -> Candidate:
        """Work that admits to a gap is partial, whatever it claims."""
        own = {lemma.alias for lemma in work.lemmas}
        cited = [name for name in re.findall(LEMMA_ID, work.argument) if name not in own]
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
        """All for which the work is sent back. Wording can be innocent, so it does not disqualify."""
        found = self.disqualifying(work)
        if work.claim is Claim.PARTIAL and not work.open_gaps:
            found.append("It is partial, yet does not state the gap that is left.")
        if work.claim is not Claim.PARTIAL and work.open_gaps:
            found.append("It claims to be complete, yet lists an open gap.")
        text = "\n".join((work.argument, *(lemma.proof for lemma in work.lemmas)))
        phrases = dict.fromkeys(match[0].lower() for match in _EVASION.finditer(text))
        return found + [f'It says "{phrase}" where an argument is needed.' for phrase in phrases]
