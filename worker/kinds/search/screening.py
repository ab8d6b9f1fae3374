"""Screens a long text lemma by lemma, each with only the statements that it uses, as a paper is refereed.

What is found joins the text's own hunt and audit, so the usual rule of obstacles applies to it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from worker.kinds.search.lemma_problem import LemmaProblem
from worker.planning.steps import both, together
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.hunter import hunt
from worker.proof.roles.judge import Seat, decide_frugally
from worker.proof.state.bank import announced, proved, stated
from worker.proof.state.gists import Names, gist
from worker.proof.state.records import (
    STATEMENT,
    Audit,
    Candidate,
    Certificate,
    Examination,
    Gap,
    Hunt,
    Lemma,
    Panel,
    Verdict,
)
from worker.proof.state.scrutiny import Scrutiny

# A text is long with this many lemmas, or with two and this many characters, which is about four pages.
MANY_LEMMAS, LONG = 6, 10_000
SHARES = 3  # The auditors who screen a first attempt. With its 7 other calls, that makes 10.


@dataclass(frozen=True)
class _Piece:
    brief: LemmaProblem
    text: Candidate
    start: int  # Its first line in the whole text.
    names: Names  # Of all lemmas of the whole text.

    @property
    def name(self) -> str:
        return ", ".join(lemma.id for lemma in self.text.lemmas)

    @property
    def _seen(self) -> str:
        programs = (each.program.encode(errors="replace").hex() for each in self.text.computations)
        return paragraphs(*self.brief.passages, self.text.text, *programs)

    @property
    def mark(self) -> str:
        """The gist of all that its auditor sees."""
        return gist(self._seen, self.names)

    def gap(self, gap: Gap) -> Gap:
        spans = gap.spans or ((1, self.text.text.count("\n") + 1),)
        first, *more = ((low + self.start - 1, high + self.start - 1) for low, high in spans)
        return gap.model_copy(update={"lines": first, "more_lines": tuple(more)})

    def certificate(self, found: Certificate) -> Certificate:
        """The attack, aimed at the lemma. That was its hunter's problem, and is all that it refutes."""
        [lemma] = self.text.lemmas
        if found.target in (STATEMENT, lemma.id):
            return found.model_copy(update={"target": lemma.id, "claim": lemma.statement})
        return found.model_copy(update={"target": f"a step of the proof that follows line {self.start}"})


def _piece(problem: str, whole: Candidate, lemmas: Sequence[Lemma]) -> _Piece:
    """The piece for these lemmas, which follow each other in the text and keep their lines."""
    outside = (f"**{each.name}** (an outside result). {each.statement}" for each in whole.outside)
    used = {name for each in lemmas for name in each.uses} - {each.id for each in lemmas}
    programs = tuple(dict.fromkeys(program for each in lemmas for program in each.computations))
    brief = LemmaProblem(
        statement=paragraphs(*map(stated, lemmas)),
        setting=(*dict.fromkeys(part for each in lemmas for part in each.setting), *map(announced, programs)),
        enclosing=problem,
        given=(*outside, *(stated(each) for each in whole.lemmas if each.id in used)),
    )
    places = [(whole.text.find(proof), len(proof)) for proof in map(proved, lemmas)]
    start, end = min(at for at, _ in places), max(map(sum, places))
    text = Candidate(text=whole.text[start:end], lemmas=tuple(lemmas), computations=programs)
    return _Piece(brief, text, whole.text.count("\n", 0, start) + 1, whole.names)


def _pieces(problem: str, whole: Candidate) -> list[_Piece]:
    """A piece for each lemma of a long text, and none for a short one."""
    long = len(whole.lemmas) >= (2 if len(whole.text) >= LONG else MANY_LEMMAS)
    return [_piece(problem, whole, [lemma]) for lemma in whole.lemmas if long]


def _is_first_attempt(text: Candidate) -> bool:
    return text.round == 0 and not text.turn


def _due(problem: str, whole: Candidate, cleared: Collection[str]) -> list[_Piece]:
    """The pieces to screen. A first attempt's lemmas share a few auditors, so that success stays cheap."""
    pieces = _pieces(problem, whole)
    if not (pieces and _is_first_attempt(whole)):
        return [piece for piece in pieces if piece.mark not in cleared]
    cuts = sorted({len(pieces) * share // SHARES for share in range(SHARES + 1)})
    return [_piece(problem, whole, whole.lemmas[low:high]) for low, high in pairwise(cuts)]


def _judged(asker: Asker, whole: Candidate, pieces: Sequence[_Piece]) -> list[Scrutiny]:
    """Each piece's audit and hunt. The hunter of a whole first attempt has attacked each lemma already."""
    seats = [
        Seat(replace(asker, problem=each.brief.problem), each.text, role=Role.AUDITOR) for each in pieces
    ]

    def first_look(seat: Seat) -> tuple[Hunt | None, Audit]:
        return both(lambda: None if _is_first_attempt(whole) else hunt(seat.asker, seat.text), seat.read)

    looks = together(*(partial(first_look, seat) for seat in seats))
    attacked = any(hunted and hunted.standing for hunted, _ in looks)
    audits = decide_frugally(seats, [reading for _, reading in looks], lost=attacked)
    return [
        Scrutiny(hunt=hunted, panel=Panel(candidate=piece.text, audits=(audit,)))
        for piece, (hunted, _), audit in zip(pieces, looks, audits, strict=True)
    ]


def screening_begun(asker: Asker, whole: Candidate) -> bool:
    keys = (f"{job}-{each.text.id}" for each in _due(asker.problem, whole, ()) for job in ("hunt", "audit"))
    return any(map(asker.steps.begun, keys))


def _faults(found: Scrutiny) -> list[str]:
    return [each.fault for each in (found.hunt, *found.audits) if each and each.fault]


def _joined_audit(whole: Candidate, own: Audit, found: Sequence[tuple[_Piece, Scrutiny]]) -> Audit:
    gaps = [piece.gap(gap) for piece, each in found for audit in each.audits for gap in audit.gaps]
    readings = (f"{piece.name}: {audit.reading}" for piece, each in found for audit in each.audits)
    doubted = (name for _, each in found for audit in each.audits for name in audit.doubted)
    change = {
        "doubted": tuple(dict.fromkeys((*own.doubted, *doubted))),
        "gaps": (*own.gaps, *gaps),
        "reading": paragraphs(own.reading, titled("Lemma by lemma:", bullets(readings))),
    }
    if any(gap.stands for gap in gaps):
        # Its pass still vouches for the lemmas on which no objection falls.
        sound = tuple(each.id for each in whole.lemmas) if own.verdict is Verdict.PASS else own.sound
        return own.model_copy(update=change | {"verdict": Verdict.FAIL, "sound": sound})
    return own.model_copy(update=change)


def screened(asker: Asker, examined: Examination, cleared: Collection[str]) -> Examination:
    """The examination with its lemmas screened, except those whose marks an earlier screening `cleared`."""
    whole, hunted, audited = examined.written, examined.hunt or Hunt(), examined.audit
    if not (audited and (pieces := _pieces(asker.problem, whole))):
        return examined
    due = _due(asker.problem, whole, cleared)
    found = list(zip(due, _judged(asker, whole, due), strict=True))
    certificates = (piece.certificate(one) for piece, each in found for one in each.certificates)
    doubtful = {
        lemma.id
        for piece, each in found
        for lemma in piece.text.lemmas
        if _faults(each)
        or not (each.panel and each.panel.passed)
        or any(one.stands for one in each.certificates)
    }
    return examined.model_copy(
        update={
            "hunt": hunted.model_copy(update={"certificates": (*hunted.certificates, *certificates)}),
            "audit": _joined_audit(whole, audited, found),
            "cleared": tuple(piece.mark for piece in pieces if piece.name not in doubtful),
            "unscreened": tuple(
                f"{piece.name}: {fault}" for piece, each in found for fault in _faults(each)[:1]
            ),
        }
    )
