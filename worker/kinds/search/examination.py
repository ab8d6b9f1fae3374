"""What a route's text meets before the final audit: a hunter and an auditor."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from worker.kinds.search.screening import screened, screening_begun
from worker.planning.steps import both
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.hunter import hunt
from worker.proof.roles.judge import Seat, decide_frugally
from worker.proof.state.bank import assemble
from worker.proof.state.gists import gist
from worker.proof.state.records import (
    STATEMENT,
    Candidate,
    Certificate,
    Claim,
    Computation,
    Examination,
    Finding,
    Hunt,
)


def as_computations(certificate: Certificate) -> tuple[Computation, ...]:
    """Its program, for a panel to read, if that ran and a checker accepted it."""
    if certificate.finding is not Finding.REFUTED:
        return ()
    run, claim = certificate.execution, "The object meets the hypotheses and violates the conclusion."
    return (Computation(name="certificate", establishes=claim, program=run.code, run=run, certificate=True),)


def _disproofs(asker: Asker, text: Candidate, hunted: Hunt) -> Iterator[Candidate]:
    """The hunter's counterexamples to the problem itself, each as a text."""
    for each in (each for each in hunted.standing if each.target == STATEMENT):
        programs = as_computations(each)
        yield assemble(Claim.DISPROOF, (), each.argument, (), programs).model_copy(
            update={
                "route": asker.route,
                "round": asker.round,
                "turn": text.turn,
                "asks": text.asks,
                "authors": (hunted.model,) if hunted.model else (),
                "counterexample": gist(each.argument) if programs else "",
            }
        )


def under_way(asker: Asker, text: Candidate) -> bool:
    """Whether anything has yet been said against it, or for it."""
    return asker.steps.begun(f"hunt-{text.id}") or asker.steps.begun(f"audit-{text.id}")


def _fit(examined: Examination, earlier: Sequence[str]) -> bool:
    """Whether nothing so far keeps the text from the final audit."""
    audited = examined.audit
    # The panel is the stricter test, but only this audit checks that the earlier objections are answered.
    if audited is None or audited.objections or (earlier and audited.fault):
        return False
    return all(each.target == STATEMENT for each in examined.standing)


def examine(
    asker: Asker,
    text: Candidate,
    seat: int = 0,
    earlier: Sequence[str] = (),
    cleared: Collection[str] = (),
) -> Examination:
    """Hunts and audits a text: a first draft side by side, and a repair's hunt once it passes its audit.

    A step that has begun is kept whatever a retry brings before it, so that no finding is lost.
    """
    hunting, complete = partial(hunt, asker, text, seat=seat), text.claim is not Claim.PARTIAL
    # With several models, the auditor is not the author.
    auditor = Seat(asker, text, seat + 1, Role.AUDITOR, earlier=earlier, screens=True)
    hunted, reading = both(lambda: None if text.turn else hunting(), auditor.read)
    attacked = any(each.target != STATEMENT for each in (hunted.standing if hunted else ()))
    [audited] = decide_frugally([auditor], [reading], lost=attacked or not complete)
    examined = Examination(written=text, hunt=hunted, audit=audited)
    if hunted is None and (_fit(examined, earlier) or asker.steps.begun(f"hunt-{text.id}")):
        examined = examined.model_copy(update={"hunt": hunting()})
    if complete and (_fit(examined, earlier) or screening_begun(asker, text)):
        examined = screened(asker, examined, cleared)
    own = (text,) if complete and _fit(examined, earlier) else ()
    disproofs = _disproofs(asker, text, examined.hunt or Hunt())
    return examined.model_copy(update={"finalists": (*own, *disproofs)})
