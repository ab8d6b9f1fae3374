"""What a route's text meets before the final audit: a hunter and an auditor."""

from collections.abc import Iterator, Sequence
from functools import partial

from worker.planning.steps import together
from worker.proof.roles.asking import Asker
from worker.proof.roles.auditor import audit
from worker.proof.roles.hunter import hunt
from worker.proof.state.bank import assemble
from worker.proof.state.records import (
    STATEMENT,
    Audit,
    Candidate,
    Certificate,
    Claim,
    Computation,
    Examination,
    Finding,
    Hunt,
    gist,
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
        programs = as_computations(each) if asker.lab else ()
        yield assemble(Claim.DISPROOF, (), each.argument, (), programs).model_copy(
            update={
                "route": asker.route,
                "round": asker.round,
                "turn": text.turn,
                "authors": (hunted.model,) if hunted.model else (),
                "counterexample": gist(each.argument) if programs else "",
            }
        )


def under_way(asker: Asker, text: Candidate) -> bool:
    """Whether anything has yet been said against it, or for it."""
    return asker.steps.begun(f"hunt-{text.id}") or asker.steps.begun(f"audit-{text.id}")


def examine(
    asker: Asker, text: Candidate, experiments: int, seat: int = 0, earlier: Sequence[str] = ()
) -> Examination:
    """A first draft is hunted and audited side by side. A repair is hunted once it has passed its audit."""
    hunting = partial(hunt, asker, text, experiments=experiments, seat=seat)
    auditing = partial(
        audit, asker, text, seat=seat + 1, earlier=earlier
    )  # With several models, not the author.
    hunted, audited = (None, auditing()) if text.turn else together(hunting, auditing)
    assert isinstance(audited, Audit)
    # The panel is the stricter test, but only this audit checks that the earlier objections are answered.
    opposed = bool(audited.objections or (earlier and audited.fault))
    if hunted is None and opposed and not asker.steps.begun(f"hunt-{text.id}"):
        return Examination(written=text, audit=audited)
    hunted = hunted or hunting()
    assert isinstance(hunted, Hunt)
    opposed = opposed or any(each.target != STATEMENT for each in hunted.standing)
    own = () if opposed or text.claim is Claim.PARTIAL else (text,)
    return Examination(
        written=text, hunt=hunted, audit=audited, finalists=(*own, *_disproofs(asker, text, hunted))
    )
