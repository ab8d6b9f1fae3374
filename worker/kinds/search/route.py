"""One route's round: the explorer's three stages, then the hunter and the auditor side by side."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from worker.kinds.search.briefing import RouteBrief
from worker.kinds.search.contract import SECTIONS, Contract
from worker.kinds.search.params import SearchParams
from worker.kinds.search.records import Move, RouteRound, Work
from worker.planning.steps import together
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.asking import Answer, Asker, ReplyFormat, prose
from worker.proof.roles.auditor import audit
from worker.proof.roles.cast import Role
from worker.proof.roles.hunter import hunt
from worker.proof.state.records import STATEMENT, Audit, Candidate, Claim, Examination, Hunt

REVIEWS = 2  # The explorer's own, and one more for work that is sent back.

_PLAN = prose("explorer_plan")


def examine(
    asker: Asker, text: Candidate, experiments: int, seat: int = 0, earlier: Sequence[str] = ()
) -> Examination:
    hunted, audited = together(
        partial(hunt, asker, text, experiments=experiments, seat=seat),
        partial(audit, asker, text, seat=seat + 1, earlier=earlier),  # With several models, not the author.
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
            route=asker.route,
            round=asker.round,
            authors=(hunted.model,) if hunted.model else (),
        )
        for each in hunted.standing
        if each.target == STATEMENT
    ]
    return Examination(written=text, hunt=hunted, audit=audited, finalists=tuple(finalists))


def _signed(asker: Asker, contract: Contract, work: Work, author: str | None) -> Candidate:
    lemmas = tuple(lemma.model_copy(update={"author": author}) for lemma in work.lemmas)
    text = contract.text(work.model_copy(update={"lemmas": lemmas}))
    authors = dict.fromkeys(filter(None, (author, *(lemma.author for lemma in text.lemmas))))
    return text.model_copy(update={"route": asker.route, "round": asker.round, "authors": tuple(authors)})


def _as_handed_in(contract: Contract, work: Work) -> str:
    return paragraphs(
        replace(contract, lemmas={}).text(work).text,
        titled("**Open gaps.**", bullets(work.open_gaps)),
        titled("**Answers to the objections.**", work.answers),
        f"**Claim.** {work.claim.upper()}",
    )


def _explore(asker: Asker, params: SearchParams, brief: RouteBrief) -> tuple[str, Answer[Work]]:
    """The plan, and the work as it stands after the explorer's own review."""
    seat, contract = brief.assignment.seat, brief.contract(asker.references)
    deep = seat == 0 and Role.DEEP_EXPLORER in asker.cast.parts
    role = Role.DEEP_EXPLORER if deep else Role.EXPLORER
    ask = partial(
        asker.ask,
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

    form = ReplyFormat("explorer_construct", SECTIONS, contract.read)
    made = ask("construct", role, form, experiments=0 if deep else params.experiments, plan=plan)

    for number in range(1, REVIEWS + 1):
        if (draft := made.value) is None:
            break
        breaches = contract.breaches(draft)
        if not breaches and (deep or number > 1):
            break
        read = partial(contract.read_review, draft)
        # A whole draft that keeps the contract is worth more than the wrap-up of half a review.
        form = ReplyFormat(
            "explorer_review", ("critique", "unchanged", *SECTIONS), read, wrap_up=bool(breaches)
        )
        text, final = _as_handed_in(contract, draft), number == REVIEWS
        reviewed = ask(f"review-{number}", role, form, draft=text, breaches=breaches, final=final)
        if reviewed.value is None:
            break  # The construction was paid for, and the auditor can still judge it.
        made = replace(made, value=reviewed.value)
    return plan, made


def play_round(asker: Asker, params: SearchParams, brief: RouteBrief) -> RouteRound:
    plan, made = _explore(asker, params, brief)
    played = partial(RouteRound, assignment=brief.assignment, plan=plan, experiments=made.experiments)
    if (work := made.value) is None:
        return played(fault=made.fault)
    contract = brief.contract(asker.references)
    breaches = tuple(contract.breaches(work))
    if contract.disqualifying(work):
        return played(work=work, breaches=breaches, fault="the work broke the output contract twice")
    text = _signed(asker, contract, work, made.model)
    examined = examine(asker, text, params.experiments, brief.assignment.seat, brief.objections)
    return played(work=work, breaches=breaches, examination=examined)


def play_baseline(asker: Asker, params: SearchParams, brief: RouteBrief) -> RouteRound:
    """One call, whose text goes straight to the final audit."""
    contract = brief.contract(asker.references)
    form = ReplyFormat("baseline", SECTIONS, contract.read)
    made = asker.ask("solve", Role.EXPLORER, form, brief=brief, aim=params.aim, prefix=contract.prefix)
    if made.value is None:
        return RouteRound(assignment=brief.assignment, fault=made.fault)
    text = _signed(asker, contract, made.value, made.model)
    examined = Examination(written=text, finalists=() if text.claim is Claim.PARTIAL else (text,))
    return RouteRound(assignment=brief.assignment, work=made.value, examination=examined)
