"""Screens a long text lemma by lemma, each with only the statements that it uses, as a paper is refereed.

What is found joins the text's own hunt and audit, so the usual rule of obstacles applies to it.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from worker.planning.steps import together
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.asking import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.one_result import Brief, audit_result
from worker.proof.state.bank import first_line, proved, stated, written_out
from worker.proof.state.records import (
    STATEMENT,
    Audit,
    Candidate,
    Certificate,
    Examination,
    Gap,
    Hunt,
    Lemma,
    Verdict,
    gist,
)
from worker.proof.state.scrutiny import Scrutiny

# A text is long with this many lemmas, or with two and this many characters, which is about four pages.
MANY_LEMMAS, LONG = 6, 10_000


@dataclass(frozen=True)
class _Piece:
    lemma: Lemma
    brief: Brief
    text: Candidate
    start: int  # Its first line in the whole text.

    @property
    def mark(self) -> str:
        """The same for as long as all that its auditor sees is."""
        return gist(paragraphs(*self.brief.passages, self.text.text))

    def gap(self, gap: Gap) -> Gap:
        spans = gap.spans or ((1, self.text.text.count("\n") + 1),)
        first, *more = ((low + self.start - 1, high + self.start - 1) for low, high in spans)
        return gap.model_copy(update={"lines": first, "more_lines": tuple(more)})

    def certificate(self, found: Certificate) -> Certificate:
        """To its hunter the lemma was the problem, but a counterexample to it disproves nothing more."""
        if found.target in (STATEMENT, self.lemma.id):
            return found.model_copy(update={"target": self.lemma.id, "claim": self.lemma.statement})
        return found.model_copy(update={"target": f"a step of the proof that follows line {self.start}"})


def _pieces(problem: str, whole: Candidate) -> Iterator[_Piece]:
    if len(whole.lemmas) < (2 if len(whole.text) >= LONG else MANY_LEMMAS):
        return
    outside = tuple(f"**{each.name}** (an outside result). {each.statement}" for each in whole.outside)
    for lemma in whole.lemmas:
        brief = Brief(
            statement=stated(lemma),
            setting=(*lemma.setting, *map(written_out, lemma.computations)),
            enclosing=(problem,),
            given=(*outside, *(stated(each) for each in whole.lemmas if each.id in lemma.uses)),
        )
        text = Candidate(text=proved(lemma), lemmas=(lemma,), computations=lemma.computations)
        yield _Piece(lemma, brief, text, first_line(whole, lemma))


def screening_begun(asker: Asker, whole: Candidate) -> bool:
    keys = (f"{job}-{each.text.id}" for each in _pieces(asker.problem, whole) for job in ("hunt", "audit"))
    return any(map(asker.steps.begun, keys))


def _faults(found: Scrutiny) -> list[str]:
    return list(
        filter(None, (found.hunt.fault if found.hunt else None, *(audit.fault for audit in found.audits)))
    )


def _joined_audit(whole: Candidate, own: Audit, found: Sequence[tuple[_Piece, Scrutiny]]) -> Audit:
    gaps = [piece.gap(gap) for piece, each in found for audit in each.audits for gap in audit.gaps]
    readings = (f"{piece.lemma.id}: {audit.reading}" for piece, each in found for audit in each.audits)
    change = {
        "gaps": (*own.gaps, *gaps),
        "reading": paragraphs(own.reading, titled("Lemma by lemma:", bullets(readings))),
    }
    if any(gap.stands for gap in gaps):
        # Its pass still vouches for the lemmas on which no objection falls.
        sound = tuple(each.id for each in whole.lemmas) if own.verdict is Verdict.PASS else own.sound
        return own.model_copy(update=change | {"verdict": Verdict.FAIL, "sound": sound})
    return own.model_copy(update=change)


def screened(asker: Asker, examined: Examination, experiments: int, cleared: Collection[str]) -> Examination:
    """`cleared` holds the marks of the lemmas that an earlier screening found nothing against."""
    whole, hunted, audited = examined.written, examined.hunt or Hunt(), examined.audit
    if not (audited and (pieces := list(_pieces(asker.problem, whole)))):
        return examined
    due = [piece for piece in pieces if piece.mark not in cleared]
    judge = partial(audit_result, asker, seats=1, experiments=experiments, role=Role.AUDITOR)
    found = list(zip(due, together(*(partial(judge, each.brief, each.text) for each in due)), strict=True))
    certificates = (piece.certificate(one) for piece, each in found for one in each.certificates)
    doubtful = {
        piece.mark
        for piece, each in found
        if _faults(each)
        or not (each.panel and each.panel.passed)
        or any(one.stands for one in each.certificates)
    }
    return examined.model_copy(
        update={
            "hunt": hunted.model_copy(update={"certificates": (*hunted.certificates, *certificates)}),
            "audit": _joined_audit(whole, audited, found),
            "cleared": tuple(piece.mark for piece in pieces if piece.mark not in doubtful),
            "unscreened": tuple(
                f"{piece.lemma.id}: {fault}" for piece, each in found for fault in _faults(each)[:1]
            ),
        }
    )
