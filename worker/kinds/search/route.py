"""One draft of a route: who writes it, in how many stages, and then its examination."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from worker.kinds.search.briefing import RouteBrief, findings
from worker.kinds.search.contract import SECTIONS, Contract, failed_computations
from worker.kinds.search.examination import examine, under_way
from worker.kinds.search.params import SearchParams
from worker.kinds.search.records import ONLY_REPEATS, Aim, Assignment, Move, RouteRound, Work
from worker.kinds.search.repeats import wording
from worker.proof.markdown import bullets, paragraphs, titled
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.computations import run_all
from worker.proof.roles.conversation import Answer, ReplyFormat, ask, prose
from worker.proof.roles.tools import LOOKUP
from worker.proof.state.records import Candidate, Claim, Examination, Execution

T = TypeVar("T")

REVIEWS = 2  # The explorer's own, and one more for work that is sent back.

_PLAN = prose("explorer_plan")


@dataclass(frozen=True)
class _Author:
    asker: Asker
    params: SearchParams
    brief: RouteBrief

    @cached_property
    def contract(self) -> Contract:
        return Contract(
            prefix=self.brief.assignment.prefix,
            lemmas={lemma.id: lemma for lemma in self.brief.lemmas},
            references=self.asker.setup.references,
            owes_answers=bool(self.brief.objections),
            rejected=self.brief.rejected,
            first=self.brief.first_lemma,
            library=self.asker.library(self.role),
            assumptions=self.params.assumptions,
            same=self.brief.same,
        )

    @property
    def role(self) -> Role:
        given = self.brief.assignment
        if given.round == 0:
            return Role.DIRECT
        deep = given.seat == 0 and Role.DEEP_EXPLORER in self.asker.setup.cast.parts
        return Role.DEEP_EXPLORER if deep else Role.EXPLORER

    @property
    def deep(self) -> bool:
        """Whether it has tools of its own, and goes through the three stages in one call."""
        return self.role is Role.DEEP_EXPLORER

    def ask(
        self,
        key: str,
        form: ReplyFormat[T],
        runs: tuple[Execution, ...] = (),
        *,
        experiments: bool = True,
        **values: object,
    ) -> Answer[T]:
        """Asks the author one stage. `runs` are the programs of its earlier stages."""
        given = self.brief.assignment
        return ask(
            self.asker,
            key,
            self.role,
            form,
            seat=given.seat,
            background=(*self.brief.background, *findings("WHAT YOUR PROGRAMS FOUND", runs)),
            tools=None if experiments else [LOOKUP],
            judged=None,
            brief=self.brief,
            aim=given.aim or self.params.aim,
            prefix=self.contract.prefix,
            deep=self.deep,
            web=self.params.web,
            **values,
        )

    def computed(self, work: Work) -> Work:
        """The work with the runs of its programs."""
        runs = run_all(self.asker, self.role, work.computations, owed=work.claim is Claim.DISPROOF)
        return work.model_copy(update={"computations": runs})

    def write(
        self, key: str, template: str, runs: tuple[Execution, ...] = (), **values: object
    ) -> Answer[Work]:
        form = ReplyFormat(template, SECTIONS, self.contract.read)
        made = self.ask(key, form, runs, experiments=not self.params.baseline, **values)
        work = made.value and self.computed(made.value)
        return replace(made, value=work, experiments=runs + made.experiments)

    def signed(self, work: Work, author: str | None) -> Candidate:
        lemmas = tuple(lemma.model_copy(update={"author": author}) for lemma in work.lemmas)
        text = self.contract.text(work.model_copy(update={"lemmas": lemmas}))
        authors = dict.fromkeys(filter(None, (author, *(lemma.author for lemma in text.lemmas))))
        given = self.brief.assignment
        return text.model_copy(
            update={
                "route": given.route,
                "round": given.round,
                "turn": given.turn,
                "authors": tuple(authors),
                "asks": self.brief.asks,
                "examined_as": self.brief.examined_as,
            }
        )


def _as_handed_in(contract: Contract, work: Work) -> str:
    return paragraphs(
        replace(contract, lemmas={}, same=None).text(work).text,
        titled("**Open gaps.**", bullets(work.open_gaps)),
        titled("**Answers to the objections.**", work.answers),
        f"**Claim.** {work.claim.upper()}",
    )


def _reviewed(author: _Author, draft: Work, runs: tuple[Execution, ...]) -> Work:
    """The work as it stands after its author's own review."""
    asker, contract = author.asker, author.contract
    for number in range(1, REVIEWS + 1):
        key, breaches = f"review-{number}", contract.breaches(draft)
        if not breaches and (author.deep or draft.nothing or number > 1) and not asker.steps.begun(key):
            break
        # A whole draft that keeps the contract is worth more than the wrap-up of half a review.
        form = ReplyFormat(
            "explorer_review",
            ("critique", "unchanged", *SECTIONS),
            partial(contract.read_review, draft),
            wrap_up=bool(breaches) or asker.steps.begun(f"{key}/wrap-up"),
        )
        succeeded = tuple(each.run for each in draft.computations if each.run and each.run.exit_code == 0)
        text, final = _as_handed_in(contract, draft), number == REVIEWS
        review = author.ask(
            key, form, runs + succeeded, experiments=False, draft=text, breaches=breaches, final=final
        )
        work = review.value
        if work is None:
            break  # The construction was paid for, and the auditor can still judge it.
        if under_way(asker, contract.text(draft)) and not under_way(asker, contract.text(work)):
            break  # A retry brought this review. It must not bury what was found against the draft.
        draft = author.computed(work)
    return draft


def _explore(author: _Author) -> tuple[str, Answer[Work]]:
    """The plan, and the work after all three stages."""
    brief, runs = author.brief, tuple[Execution, ...]()
    plan = brief.plan if brief.assignment.move is Move.REVISE_PROOF else ""
    if not (plan or author.deep):
        planned = author.ask("plan", _PLAN)
        if planned.value is None:
            return "", Answer(fault=planned.fault, experiments=planned.experiments)
        plan, runs = planned.value, planned.experiments
    made = author.write("construct", "explorer_construct", runs, plan=plan)
    return plan, replace(made, value=made.value and _reviewed(author, made.value, made.experiments))


def _written(author: _Author) -> tuple[str, Answer[Work]]:
    params, given = author.params, author.brief.assignment
    if given.turn:
        yours = bool(params.draft) and given.round == 0
        return "", author.write("repair", "repair", users_draft=yours)
    if given.round:
        return _explore(author)
    if params.draft:
        claim = Claim.DISPROOF if params.aim is Aim.DISPROVE else Claim.PROOF
        return "", Answer(Work(claim=claim, argument=params.draft))
    return "", author.write("attempt", "direct")


def _why_unaudited(given: Assignment, work: Work) -> str:
    if failed_computations(work):
        return "a computation failed"
    if given.turn and work.claim is Claim.PARTIAL:
        return "its author gave up"
    return "the work broke the output contract" + (" twice" if given.round and not given.turn else "")


def play_round(asker: Asker, params: SearchParams, brief: RouteBrief) -> RouteRound:
    author, given = _Author(asker, params, brief), brief.assignment
    plan, made = _written(author)
    played = partial(RouteRound, assignment=given, plan=plan, experiments=made.experiments)
    if (work := made.value) is None:
        return played(fault=made.fault)
    if work.nothing:
        return played(work=work)
    breaches = tuple(author.contract.breaches(work))
    if author.contract.disqualifying(work):
        return played(work=work, breaches=breaches, fault=_why_unaudited(given, work))
    text = author.signed(work, made.model)
    if text.claim is Claim.PARTIAL and work.lemmas and set(map(wording, work.lemmas)) <= set(brief.banked):
        return played(work=work, fault=ONLY_REPEATS)
    examined = examine(asker, text, given.seat, brief.objections, brief.cleared)
    return played(work=work, breaches=breaches, examination=examined)


def play_baseline(asker: Asker, params: SearchParams, brief: RouteBrief) -> RouteRound:
    """One call, whose text goes straight to the final audit."""
    author = _Author(asker, params, brief)
    made = author.write("solve", "baseline")
    played = partial(RouteRound, assignment=brief.assignment, work=made.value)
    if made.value is None or made.value.nothing:
        return played(fault=made.fault)
    if breaches := failed_computations(made.value):
        return played(breaches=tuple(breaches), fault=_why_unaudited(brief.assignment, made.value))
    text = author.signed(made.value, made.model)
    finalists = () if text.claim is Claim.PARTIAL else (text,)
    return played(examination=Examination(written=text, finalists=finalists))
