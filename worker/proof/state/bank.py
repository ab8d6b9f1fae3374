"""The lemma bank, and the self-contained texts that are assembled from it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from worker.proof.markdown import fenced, paragraphs
from worker.proof.state.gists import LEMMA_ID, gist
from worker.proof.state.records import (
    STATEMENT,
    Asks,
    Audit,
    Candidate,
    Certificate,
    Claim,
    Computation,
    Examination,
    Finding,
    Gap,
    Lemma,
    OutsideResult,
    Panel,
    Source,
    Verdict,
)
from worker.proof.state.soundness import Uses, reached, sound, users_of

OUTSIDE = "**Outside results used.**"
MAIN_ARGUMENT = "**Main argument.**"
# It runs to the first line that ends a sentence, or to the end of its paragraph.
_ANSWER = re.compile(
    r"^[#*_ ]{0,8}(?:final )?answer[*_]{0,2}[:.：][*_]{0,2}\s{0,8}"
    r"(\S.{0,2000}?)(?:(?<=[.。])[*_ ]{0,4}$|\n\n|\Z)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


class LemmaStanding(StrEnum):
    AUDITED = "audited"
    UNPROVED = "unproved"  # Never vouched for, disputed since, or resting on such a lemma.
    REFUTED = "refuted"
    REVOKED = "revoked"  # Built on a refuted lemma.


@dataclass(frozen=True)
class Banked:
    lemma: Lemma
    standing: LemmaStanding


def _uses(lemmas: Mapping[str, Lemma]) -> Uses:
    return {name: lemma.uses for name, lemma in lemmas.items()}


def with_dependencies(ids: Iterable[str], lemmas: Mapping[str, Lemma]) -> tuple[Lemma, ...]:
    """These lemmas and all that they use, in the order of `lemmas`. An unknown id is passed over."""
    found = reached(_uses(lemmas), ids)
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
        paper = result.found_in and f" ({result.found_in})"
        return f"{line}\n  Quoted from the supplied references{paper}: {result.quotation}"
    return line


def announced(computation: Computation) -> str:
    return f"**Computation ({computation.name}).** {computation.establishes}"


def written_out(computation: Computation) -> str:
    return f"{announced(computation)}\n\n{fenced(computation.program, 'python')}"


def assemble(
    claim: Claim,
    lemmas: Sequence[Lemma],
    argument: str = "",
    outside: Sequence[OutsideResult] = (),
    computations: Sequence[Computation] = (),
) -> Candidate:
    """One text that needs nothing beside the problem, and the output of its programs."""
    relied_on = (*(each for lemma in lemmas for each in lemma.computations), *computations)
    computations = tuple({written_out(each): each for each in relied_on}.values())
    cited = (*(result for lemma in lemmas for result in lemma.outside), *outside)
    outside = tuple({(result.name, result.statement): result for result in cited}.values())
    # Lemmas of one work share their setting, which is given once.
    parts = list(dict.fromkeys(part for lemma in lemmas for part in (*lemma.setting, proved(lemma))))
    if outside:
        parts.insert(0, f"{OUTSIDE}\n\n" + "\n".join(map(_cited, outside)))
    parts += map(written_out, computations)
    if argument:
        parts.append(f"{MAIN_ARGUMENT}\n\n{argument}" if parts else argument)
    return Candidate(
        text="\n\n".join(parts), claim=claim, lemmas=tuple(lemmas), outside=outside, computations=computations
    )


def argument_of(text: Candidate) -> str | None:
    """The argument from which a text was assembled. None if an earlier release laid it out otherwise."""
    if not all(proved(lemma) in text.text for lemma in text.lemmas):
        return None
    written = (*map(proved, text.lemmas), *map(written_out, text.computations))
    parts = [part for part in written if part in text.text]
    if not (parts or text.text.startswith(OUTSIDE)):
        return text.text
    start = max((text.text.index(part) + len(part) for part in parts), default=0)
    return text.text[start:].partition(f"{MAIN_ARGUMENT}\n\n")[2] or None


def answer_of(text: Candidate) -> str | None:
    """The answer that its argument gives to a question, in the words that its auditors read."""
    if text.asks is Asks.WHETHER and text.counterexample:
        return "No."
    found = _ANSWER.search(argument_of(text) or "")
    return " ".join(found[1].split()) if found else None


def lines_of(text: Candidate, computation: Computation) -> tuple[int, int] | None:
    """The first and the last line of its program, if the text holds that."""
    before, whole, _ = text.text.partition(written_out(computation))
    last = (before + whole).count("\n")  # The line above the closing fence.
    return (last - computation.program.rstrip().count("\n"), last) if whole else None


def _on_lines(text: Candidate, start: int, end: int) -> Iterator[Lemma]:
    for lemma in text.lemmas:
        first = text.text.count("\n", 0, text.text.find(proved(lemma))) + 1
        if start <= first + proved(lemma).count("\n") and first <= end:
            yield lemma


def faulted(text: Candidate, gap: Gap) -> list[str]:
    """The lemmas on whose lines an objection falls."""
    return [lemma.id for span in gap.spans for lemma in _on_lines(text, *span)]


def _meaning(text: Candidate, words: str) -> str:
    """The gist of some words of a text, together with the statements of the lemmas that they cite."""
    names = dict.fromkeys(re.findall(LEMMA_ID, words))
    cited = [lemma for name in names for lemma in text.lemmas if name in (lemma.id, lemma.alias)]
    known = tuple(dict.fromkeys((lemma.id, lemma.alias) for lemma in cited))
    return gist(paragraphs(words, *dict.fromkeys(lemma.statement for lemma in cited)), known)


def aimed_at(hunted: Candidate, attack: Certificate) -> set[str]:
    """The gists of what an attack hits: its claim, and any lemma in whose proof that is a step."""
    lines = [int(number) for number in re.findall(r"(?i)\blines? (\d{1,7})", attack.target)]
    holders = [lemma for line in lines for lemma in _on_lines(hunted, line, line)]
    holders += [lemma for lemma in hunted.lemmas if attack.quotes(lemma.proof)]
    hit = (attack.claim, *(lemma.statement + lemma.proof for lemma in holders))
    return {_meaning(hunted, each) for each in hit}


def gists(text: Candidate, lemma: Lemma) -> set[str]:
    """What `aimed_at` knows a lemma of the text by, under whichever name it comes back."""
    return {_meaning(text, lemma.statement), _meaning(text, lemma.statement + lemma.proof)}


def founded(names: Collection[str], lemmas: Mapping[str, Lemma]) -> set[str]:
    """The named lemmas that rest only on each other, and on no circle."""
    return set(sound(_uses(lemmas), names))


def _vouched(lemma: Lemma, audit: Audit | None) -> bool:
    return audit is not None and (audit.verdict is Verdict.PASS or lemma.id in audit.sound)


def bank(examinations: Sequence[Examination], panels: Sequence[Panel]) -> dict[str, Banked]:
    """Every lemma ever written, oldest first. Its first audit or a panel admits it; any can take it out."""
    lemmas: dict[str, Lemma] = {}
    vouched: set[str] = set()
    for examined in examinations:
        new = [lemma for lemma in examined.written.lemmas if lemma.id not in lemmas]
        lemmas |= {lemma.id: lemma for lemma in new}
        vouched |= {lemma.id for lemma in new if _vouched(lemma, examined.audit)}
    vouched |= {lemma.id for panel in panels if panel.passed for lemma in panel.candidate.lemmas}
    audits = [(each.written, each.audit) for each in examinations if each.audit]
    for text, audit in audits + [(panel.candidate, audit) for panel in panels for audit in panel.audits]:
        vouched.difference_update(*(faulted(text, gap) for gap in audit.objections))

    attacks = [(each.written, one) for each in examinations for one in each.standing]
    attacks = [(text, attack) for text, attack in attacks if attack.target != STATEMENT]
    hit = {each for text, attack in attacks for each in aimed_at(text, attack)}
    held = [(each.written, lemma) for each in examinations for lemma in each.written.lemmas]
    vouched -= {lemma.id for text, lemma in held if not hit.isdisjoint(gists(text, lemma))}
    claims = {_meaning(text, attack.claim) for text, attack in attacks if attack.finding is Finding.REFUTED}
    refuted = {lemma.id for text, lemma in held if _meaning(text, lemma.statement) in claims}
    audited, revoked = founded(vouched, lemmas), reached(users_of(_uses(lemmas)), refuted)

    def standing(name: str) -> LemmaStanding:
        if name in audited:
            return LemmaStanding.AUDITED
        if name in refuted:
            return LemmaStanding.REFUTED
        return LemmaStanding.REVOKED if name in revoked else LemmaStanding.UNPROVED

    return {name: Banked(lemma, standing(name)) for name, lemma in lemmas.items()}
