"""Takes an audited text to Lean: first a statement that is checked and frozen, then a proof of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TypeVar

from models.jobs import ToolRun
from worker.planning.steps import Steps
from worker.proof.lean import automation, prover
from worker.proof.lean.allowance import Allowance
from worker.proof.lean.bench import Bench, LeanJobFailed
from worker.proof.lean.holes import Holes, edited, edits
from worker.proof.lean.placement import Placement
from worker.proof.lean.records import Proof, Result
from worker.proof.markdown import paragraphs
from worker.proof.replies.sections import Sections, code, fingerprint
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import Answer, ReplyFormat, ask
from worker.proof.state.formalizer_records import Formalization, LeanParams, LeanStatus
from worker.tools.lean.reports import Survey
from worker.tools.lean.setup import LeanFile, Setup
from worker.tools.lean.sources import code_of, trimmed
from worker.tools.lean.verdict import TRIVIAL_CHALLENGE, DraftedStatement, GateRequest, LeanFault, LeanVerdict

T = TypeVar("T")

DRAFTS = 3  # Of the statement. With many more, a wrong one would slip past the comparison.

_SOLUTION = "import Challenge\n{library}\ntheorem solution : {sign}Goal := by\n  unfold Goal\n  sorry\n"
_FILE = "Solution.lean"


class _Match(StrEnum):
    SAME = "same"
    DIFFERENT = "different"


def _read_lean(reply: Sections) -> str:
    return code(reply.required("lean")) + "\n"


def _read_comparison(reply: Sections) -> tuple[_Match, str]:
    comparison = reply.required("comparison")
    return reply.choice("match", _Match, last=True), paragraphs(comparison, reply.beside("match", _Match))


_STATEMENT = ReplyFormat("lean_statement", ("lean",), _read_lean)
_TRANSLATION = ReplyFormat("lean_translation", ("translation",), lambda reply: reply.required("translation"))
# It gets no second try, since the verdict of one is never a pass.
_COMPARISON = ReplyFormat(
    "lean_comparison", ("comparison", "match"), _read_comparison, reformat=False, wrap_up=False
)


def without_comments(source: str) -> str:
    """Lean source without comments, which would tell a back-translator what it was meant to say."""
    return trimmed(code_of(source)).strip()


class _GaveUp(Exception):
    def __init__(self, status: LeanStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def _value(answer: Answer[T], status: LeanStatus, what: str) -> T:
    if answer.value is None:
        raise _GaveUp(status, f"There is no {what}, because {answer.fault}.")
    return answer.value


@dataclass
class _Formalizer:
    asker: Asker
    lean: LeanParams
    proof: str
    record: Formalization  # What is known so far, and the result should the next step give up.

    def note(self, **facts: object) -> None:
        self.record = self.record.model_copy(update=facts)

    def gate(self, challenge: str, solution: str | None = None) -> LeanVerdict:
        submission = GateRequest(
            challenge=challenge,
            solution=solution,
            disproof=self.record.disproof,
            project=self.lean.project,
            limits=self.lean.limits,
        )
        return self.verdict_on(submission)

    def verdict_on(self, submission: GateRequest | DraftedStatement) -> LeanVerdict:
        # Not `fingerprint`, which ignores spacing: in Lean, indentation can make a proof right.
        key = f"lean/gate-{hashlib.sha256(submission.model_dump_json().encode()).hexdigest()[:32]}"
        job = ToolRun(key=key, role=Role.FORMALIZER, tool="lean", arguments=submission.stored())
        ended = self.asker.steps.need(key, lambda _: job)
        if ended.failure:
            raise _GaveUp(LeanStatus.UNAVAILABLE, f"Lean could not be run: {ended.failure}")
        verdict = LeanVerdict.model_validate(ended.value)
        if verdict.fault is LeanFault.SETUP:
            raise _GaveUp(LeanStatus.UNAVAILABLE, verdict.complaint)
        self.note(lean_version=verdict.lean_version)
        return verdict

    def compare(self, statement: str, meaning: str, earlier: list[str]) -> tuple[_Match, str]:
        """Compares a statement with the problem. Keyed by meaning, so rewording wins no second hearing."""
        key = f"lean/statement-{fingerprint(meaning)}"
        source, rejected = without_comments(statement), LeanStatus.STATEMENT_REJECTED
        blind = replace(self.asker, problem="")
        said = ask(
            blind, f"{key}/translation", Role.AUDITOR, _TRANSLATION, tools=(), source=source, meaning=meaning
        )
        translation = _value(said, rejected, "back-translation of the Lean statement")
        self.note(back_translation=translation)
        compared = ask(
            self.asker,
            f"{key}/comparison",
            Role.AUDITOR,
            _COMPARISON,
            seat=1,
            tools=(),
            source=source,
            translation=translation,
            earlier=earlier,
        )
        return _value(compared, rejected, "comparison of the Lean statement with the problem")

    def draft_statement(self, setup: LeanVerdict) -> str:
        complaint, differences = "", list[str]()
        for draft in range(1, DRAFTS + 1):
            said = ask(
                self.asker,
                f"lean/draft-{draft}",
                Role.FORMALIZER,
                _STATEMENT,
                setup=setup,
                proof=self.proof,
                previous=self.record.statement,
                complaint=complaint,
            )
            statement = _value(said, LeanStatus.STATEMENT_REJECTED, "Lean statement")
            verdict = self.verdict_on(
                DraftedStatement(challenge=statement, project=self.lean.project, limits=self.lean.limits)
            )
            self.note(statement=statement, meaning=verdict.meaning, back_translation=None, comparison=None)
            if verdict.meaning is None:
                complaint, flaw = verdict.complaint, f"Lean refused the last: {verdict.reason}"
                continue
            match, complaint = self.compare(statement, verdict.meaning, differences)
            self.note(comparison=complaint)
            if match is _Match.SAME:
                return statement
            differences.append(complaint)
            flaw = "The last does not say what the problem says."
        raise _GaveUp(LeanStatus.STATEMENT_REJECTED, f"None of {DRAFTS} Lean statements was accepted. {flaw}")

    def submit(self, statement: str, solution: str) -> LeanVerdict:
        verdict = self.gate(statement, solution)
        if verdict.accepted and verdict.meaning != self.record.meaning:
            raise _GaveUp(LeanStatus.STATEMENT_REJECTED, "The Lean statement changed meaning between builds.")
        if verdict.accepted:
            self.note(status=LeanStatus.CHECKED, axioms=verdict.axioms)
        return verdict

    def outline(self, setup: Setup, libraries: Sequence[str]) -> tuple[str, Survey]:
        """Solution.lean with one hole, and its survey."""
        # All of Mathlib may not be built, or may clash with a name of the challenge.
        for library in ("import Mathlib\n", "") if "Mathlib" in libraries else ("",):
            source = _SOLUTION.format(library=library, sign="¬ " * self.record.disproof)
            surveys = Bench(self.asker.steps, setup).survey({_FILE: LeanFile(source=source)})
            if (survey := surveys.files[_FILE]).commands:
                return source, survey
        complaint = survey.complaint or "\n".join(each.message for each in survey.faults)
        raise _GaveUp(LeanStatus.UNAVAILABLE, f"Lean cannot state the goal. {complaint}")

    def prove(self, statement: str, libraries: Sequence[str]) -> None:
        setup = Setup(project=self.lean.project, limits=self.lean.limits, challenge=statement)
        source, survey = self.outline(setup, libraries)
        (hole,) = Holes().add(source, survey.commands)
        placement, params = Placement.of(source, hole), self.lean.prover

        def solution(proof: Proof) -> str:
            return edited(source, edits([hole], {hole.number: proof}))

        def setting(steps: Steps) -> prover.Setting:
            def objection(proof: Proof) -> str | None:
                verdict = self.submit(statement, solution(proof))
                return None if verdict.accepted else f"The gate refused the proof. {verdict.complaint}"

            bench = Bench(steps, setup, LeanFile(source=source))
            return prover.Setting(
                replace(self.asker, steps=steps), bench, params, survey, objection, self.proof
            )

        first = setting(self.asker.steps)
        (automated,) = automation.automate(first.bench, [automation.candidates(placement, survey.libraries)])
        if automated and not first.objection(automated):
            result = Result(proof=automated)
        else:
            result = prover.prove(setting, self.asker.steps, placement, hole.stem, Allowance(params.attempts))
        shown = result.proof or result.last_try
        self.note(solution=shown and solution(shown), attempts=result.replies)
        if result.refutation:
            raise _GaveUp(
                LeanStatus.NOT_PROVED, f"Lean accepts a proof of the opposite.\n{result.refutation}"
            )
        if not result.proof:
            raise _GaveUp(LeanStatus.NOT_PROVED, result.reason or "")

    def run(self) -> None:
        # Before any call is paid for, this shows that the gate works and what may be imported.
        setup = self.gate(self.lean.statement or TRIVIAL_CHALLENGE)
        if not setup.accepted:
            status = LeanStatus.STATEMENT_REJECTED if self.lean.statement else LeanStatus.UNAVAILABLE
            raise _GaveUp(status, setup.complaint)
        if self.lean.statement:
            self.note(meaning=setup.meaning)
        statement = self.lean.statement or self.draft_statement(setup)
        try:
            self.prove(statement, setup.libraries)
        except LeanJobFailed as failure:
            raise _GaveUp(LeanStatus.UNAVAILABLE, f"Lean could not be run: {failure}") from None


def formalize(asker: Asker, lean: LeanParams, proof: str, *, disproof: bool) -> Formalization:
    """The text in Lean. The user's statement is taken at their word; a model's must pass the comparison."""
    start = Formalization(
        status=LeanStatus.NOT_PROVED,
        statement=lean.statement,
        supplied=bool(lean.statement),
        disproof=disproof,
    )
    work = _Formalizer(asker, lean, proof, start)
    try:
        work.run()
    except _GaveUp as ending:
        work.note(status=ending.status, reason=str(ending))
    return work.record


def max_calls(lean: LeanParams) -> int:
    """The most calls that formalising takes. A draft and a translation may each need a second try."""
    return (lean.prover.attempts or 0) + (0 if lean.statement else 5 * DRAFTS)
