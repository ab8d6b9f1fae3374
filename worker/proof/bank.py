"""The lemma bank, and the self-contained texts that are assembled from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from worker.proof.records import (
    Audit,
    Candidate,
    Claim,
    Examination,
    Finding,
    Lemma,
    OutsideResult,
    Panel,
    Source,
    Verdict,
)
from worker.proof.sections import fingerprint


class Standing(StrEnum):
    AUDITED = "audited"
    UNPROVED = "unproved"  # Never vouched for, disputed since, or resting on such a lemma.
    REFUTED = "refuted"
    REVOKED = "revoked"  # Built on a refuted lemma.


@dataclass(frozen=True)
class Banked:
    lemma: Lemma
    standing: Standing


def with_dependencies(ids: Iterable[str], lemmas: Mapping[str, Lemma]) -> tuple[Lemma, ...]:
    """In the order of `lemmas`. An id that is not there is passed over."""
    found: set[str] = set()
    wanted = list(ids)
    while wanted:
        if (name := wanted.pop()) in lemmas and name not in found:
            found.add(name)
            wanted += lemmas[name].uses
    return tuple(lemma for name, lemma in lemmas.items() if name in found)


def stated(lemma: Lemma) -> str:
    names = lemma.title if lemma.title.startswith(lemma.alias) else f"{lemma.alias}: {lemma.title}"
    alias = f" ({names.removesuffix(': ')})" if names else ""
    return f"**Lemma {lemma.id}{alias}.** {lemma.statement}"


def proved(lemma: Lemma) -> str:
    return f"{stated(lemma)}\n\n*Proof.* {lemma.proof}"


def _cited(result: OutsideResult) -> str:
    line = f"- **{result.name}.** {result.statement}"
    if result.citation:
        line += f" (Source, by the author's word: {result.citation})"
    if result.source is Source.REFERENCE:
        return f"{line}\n  Quoted from the supplied references: {result.quotation}"
    return line


def assemble(
    claim: Claim, lemmas: Sequence[Lemma], argument: str = "", outside: Sequence[OutsideResult] = ()
) -> Candidate:
    """One text that needs nothing beside the problem."""
    cited = (*(result for lemma in lemmas for result in lemma.outside), *outside)
    outside = tuple({(result.name, result.statement): result for result in cited}.values())
    # Lemmas of one work share their setting, which is given once.
    parts = list(dict.fromkeys(part for lemma in lemmas for part in (*lemma.setting, proved(lemma))))
    if outside:
        parts.insert(0, "**Outside results used.**\n\n" + "\n".join(map(_cited, outside)))
    if argument:
        parts.append(f"**Main argument.**\n\n{argument}" if parts else argument)
    return Candidate(text="\n\n".join(parts), claim=claim, lemmas=tuple(lemmas), outside=outside)


def _faulted(text: Candidate, audit: Audit) -> Iterator[str]:
    """The lemmas on whose lines an objection stands."""
    places = [span for gap in audit.objections for span in gap.spans]
    for lemma in text.lemmas if places else ():
        first = text.text.count("\n", 0, text.text.find(proved(lemma))) + 1
        last = first + proved(lemma).count("\n")
        if any(start <= last and first <= end for start, end in places):
            yield lemma.id


def _vouched(lemma: Lemma, audit: Audit | None) -> bool:
    return audit is not None and (audit.verdict is Verdict.PASS or lemma.id in audit.sound)


def bank(examinations: Sequence[Examination], panels: Sequence[Panel]) -> dict[str, Banked]:
    """Every lemma ever written, oldest first. Its first audit admits it; any later one can take it out."""
    lemmas: dict[str, Lemma] = {}
    vouched: set[str] = set()
    for examined in examinations:
        new = [lemma for lemma in examined.written.lemmas if lemma.id not in lemmas]
        lemmas |= {lemma.id: lemma for lemma in new}
        vouched |= {lemma.id for lemma in new if _vouched(lemma, examined.audit)}
    audits = [(each.written, each.audit) for each in examinations if each.audit]
    for text, audit in audits + [(panel.candidate, audit) for panel in panels for audit in panel.audits]:
        vouched.difference_update(_faulted(text, audit))

    certificates = [certificate for each in examinations for certificate in each.certificates]

    def attacked(finding: Finding) -> set[str]:
        claims = {fingerprint(each.claim) for each in certificates if each.finding is finding}
        return {name for name, lemma in lemmas.items() if fingerprint(lemma.statement) in claims}

    refuted = attacked(Finding.REFUTED)
    vouched -= refuted | attacked(Finding.NOT_CHECKED)
    # Grown from nothing, so that lemmas which lean on each other in a circle never get in.
    audited: set[str] = set()
    while ready := {name for name in vouched - audited if audited.issuperset(lemmas[name].uses)}:
        audited |= ready

    def standing(name: str) -> Standing:
        if name in audited:
            return Standing.AUDITED
        if name in refuted:
            return Standing.REFUTED
        revoked = any(lemma.id in refuted for lemma in with_dependencies([name], lemmas))
        return Standing.REVOKED if revoked else Standing.UNPROVED

    return {name: Banked(lemma, standing(name)) for name, lemma in lemmas.items()}
