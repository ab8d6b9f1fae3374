"""One route's round: the explorer's three stages, then the hunter and the auditor side by side."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from worker.proof.asking import Answer, Desk, Form, prose
from worker.proof.audit import audit
from worker.proof.briefing import RouteBrief
from worker.proof.cast import Role
from worker.proof.hunter import hunt
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.params import SearchParams
from worker.proof.records import STATEMENT, Audit, Candidate, Claim, Examination, Hunt
from worker.proof.route_records import Move, RouteRound, Work
from worker.proof.work import SECTIONS, Contract
from worker.steps import together

REVIEWS = 2  # The explorer's own, and one more for work that is sent back.

_PLAN = prose("explorer_plan")


def examine(
    desk: Desk, text: Candidate, experiments: int, seat: int = 0, earlier: Sequence[str] = ()
) -> Examination:
    hunted, audited = together(
        partial(hunt, desk, text, experiments=experiments, seat=seat),
        partial(audit, desk, text, seat=seat + 1, earlier=earlier),  # With several models, not the author.
    )
    assert isinstance(hunted, Hunt) and isinstance(audited, Audit)
    against = [each for each in hunted.standing if each.target != STATEMENT]
    # The panel is the stricter test, but only this audit checks that the earlier objections are answered.
    unchecked = earlier and audited.fault
    unopposed = not (audited.objections or against or unchecked)
    finalists = [text] if unopposed and text.claim is not Claim.PARTIAL else []
    finalists += [
        Candidate(
            text=each.argument,
            claim=Claim.DISPROOF,
            route=desk.route,
            round=desk.round,
            authors=(hunted.model,) if hunted.model else (),
        )
        for each in hunted.standing
        if each.target == STATEMENT
    ]
    return Examination(written=text, hunt=hunted, audit=audited, finalists=tuple(finalists))


def _signed(desk: Desk, contract: Contract, work: Work, author: str | None) -> Candidate:
    lemmas = tuple(lemma.model_copy(update={"author": author}) for lemma in work.lemmas)
    text = contract.text(work.model_copy(update={"lemmas": lemmas}))
    authors = dict.fromkeys(filter(None, (author, *(lemma.author for lemma in text.lemmas))))
    return text.model_copy(update={"route": desk.route, "round": desk.round, "authors": tuple(authors)})


def _as_handed_in(contract: Contract, work: Work) -> str:
    return paragraphs(
        replace(contract, lemmas={}).text(work).text,
        titled("**Open gaps.**", bullets(work.open_gaps)),
        titled("**Answers to the objections.**", work.answers),
        f"**Claim.** {work.claim.upper()}",
    )


def _explore(desk: Desk, params: SearchParams, brief: RouteBrief) -> tuple[str, Answer[Work]]:
    """The plan, and the work as it stands after the explorer's own review."""
    seat, contract = brief.assignment.seat, brief.contract(desk.references)
    deep = seat == 0 and Role.DEEP_EXPLORER in desk.cast.parts
    role = Role.DEEP_EXPLORER if deep else Role.EXPLORER
    ask = partial(
        desk.ask,
        seat=seat,
        background=brief.background,
        brief=brief,
        aim=params.aim,
        prefix=contract.prefix,
        deep=deep,
    )

    plan = brief.plan if brief.assignment.move is Move.MEND_PROOF else ""
    if not (plan or deep):
        planned = ask("plan", role, _PLAN)
        if planned.value is None:
            return "", Answer(fault=planned.fault)
        plan = planned.value

    form = Form("explorer_construct", SECTIONS, contract.read)
    made = ask("construct", role, form, experiments=0 if deep else params.experiments, plan=plan)

    for number in range(1, REVIEWS + 1):
        if (draft := made.value) is None:
            break
        breaches = contract.breaches(draft)
        if not breaches and (deep or number > 1):
            break
        read = partial(contract.read_review, draft)
        # A whole draft that keeps the contract is worth more than the wrap-up of half a review.
        form = Form("explorer_review", ("critique", "unchanged", *SECTIONS), read, wrap_up=bool(breaches))
        text, final = _as_handed_in(contract, draft), number == REVIEWS
        reviewed = ask(f"review-{number}", role, form, draft=text, breaches=breaches, final=final)
        if reviewed.value is None:
            break  # The construction was paid for, and the auditor can still judge it.
        made = replace(made, value=reviewed.value)
    return plan, made


def play_round(desk: Desk, params: SearchParams, brief: RouteBrief) -> RouteRound:
    plan, made = _explore(desk, params, brief)
    played = partial(RouteRound, assignment=brief.assignment, plan=plan, experiments=made.experiments)
    if (work := made.value) is None:
        return played(fault=made.fault)
    contract = brief.contract(desk.references)
    breaches = tuple(contract.breaches(work))
    if contract.disqualifying(work):
        return played(work=work, breaches=breaches, fault="the work broke the output contract twice")
    text = _signed(desk, contract, work, made.model)
    examined = examine(desk, text, params.experiments, brief.assignment.seat, brief.objections)
    return played(work=work, breaches=breaches, examination=examined)


def play_baseline(desk: Desk, params: SearchParams, brief: RouteBrief) -> RouteRound:
    """One call, whose text goes straight to the final audit."""
    contract = brief.contract(desk.references)
    form = Form("baseline", SECTIONS, contract.read)
    made = desk.ask("solve", Role.EXPLORER, form, brief=brief, aim=params.aim, prefix=contract.prefix)
    if made.value is None:
        return RouteRound(assignment=brief.assignment, fault=made.fault)
    text = _signed(desk, contract, made.value, made.model)
    examined = Examination(written=text, finalists=() if text.claim is Claim.PARTIAL else (text,))
    return RouteRound(assignment=brief.assignment, work=made.value, examination=examined)
