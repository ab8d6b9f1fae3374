"""Audits one result of a longer text on its own: its proof, and only the statements of what it uses."""

from dataclasses import replace

from models.frozen import Frozen
from worker.planning.steps import both
from worker.proof.markdown import paragraphs
from worker.proof.replies.sections import quote
from worker.proof.roles.asker import Asker
from worker.proof.roles.hunter import hunt
from worker.proof.roles.judge import judge, seats_for
from worker.proof.state.records import Candidate
from worker.proof.state.scrutiny import Scrutiny

_ONE_RESULT = (
    "This problem is one result of a longer work, whose other results are audited separately. "
    "The text under audit must prove the STATEMENT at the end."
)
_QUESTION = (
    "This problem is one part of a longer work, whose other results are audited separately. "
    "The text under audit must give a full answer to the QUESTION at the end, and prove it."
)
_OWN_CONCLUSION = (
    "The statement of this problem is thus the text's own conclusion, be that a yes or a no. A sound "
    "argument for a no is a complete proof here, and not a disproof. A counterexample counts only if it "
    "contradicts the text: one that the text itself offers, or that agrees with it, is not to be reported."
)
_WHOLE_TEXT = (
    "The text under audit is a whole work, and sets its own problem: every result that it asserts as its "
    "own must be stated clearly and proved in it. What it offers as open or as a conjecture need not be. "
    "A text that asserts no mathematical result does not pass."
)
_SETTING = (
    "These passages of the work, in its order, give definitions, notation and standing hypotheses. Some may "
    "not concern this result. Nobody else checks them: where the proof relies on something that they only "
    "assert or derive, check that too, and place any gap at the line of the proof that relies on it."
)
_ENCLOSING = (
    "The statement stands inside the proof of what follows. Its notation is in force, and so are its "
    "hypotheses, for the objects that it names and the work has not since chosen anew. Its conclusion may "
    "not be assumed."
)
_GIVEN = (
    "These results of the work may be assumed exactly as stated, and are not under attack here. Check that "
    "each use meets their hypotheses. No other result of the work may be assumed."
)
_NOTHING_GIVEN = "No other result of the work may be assumed."
_MENTIONED = "These are shown only because their wording is referred to. They may not be assumed."
_MISSING = "The work holds nothing under these names, so a step that depends on one of them has a gap: {}."


class Brief(Frozen):
    """All that a result's auditors are told beside its proof. With no statement, the text is a whole work."""

    statement: str = ""
    question: bool = False  # The statement asks something, and the text may answer either way.
    setting: tuple[str, ...] = ()  # Definitions, notation and standing hypotheses.
    enclosing: tuple[str, ...] = ()  # The statements in whose proofs it stands, the outermost first.
    given: tuple[str, ...] = ()  # The statements that it uses.
    mentioned: tuple[str, ...] = ()  # Statements that it refers to, and may not assume.
    missing: tuple[str, ...] = ()  # The names in its broken references.
    macros: tuple[str, ...] = ()
    works: tuple[str, ...] = ()  # Entries of the bibliography.
    caveat: str = ""  # About the source, such as that it is a PDF.

    @property
    def passages(self) -> tuple[str, ...]:
        return (*self.setting, *self.enclosing, *self.given, *self.mentioned, self.statement)

    @property
    def open_ended(self) -> bool:
        return self.question or not self.statement

    @property
    def problem(self) -> str:
        def part(label: str, passages: tuple[str, ...], about: str = "", between: str = "\n\n") -> str:
            return paragraphs(about, quote(label, between.join(passages))) if passages else ""

        return paragraphs(
            _QUESTION if self.question else _ONE_RESULT if self.statement else _WHOLE_TEXT,
            _OWN_CONCLUSION if self.open_ended else "",
            self.caveat,
            part("MACROS", self.macros, between="\n"),
            part("WORKS CITED", self.works, between="\n"),
            part("SETTING", self.setting, _SETTING),
            part("ENCLOSING", self.enclosing, _ENCLOSING),
            part("GIVEN", self.given, _GIVEN) or (self.statement and _NOTHING_GIVEN),
            part("MENTIONED", self.mentioned, _MENTIONED),
            _MISSING.format(", ".join(self.missing)) if self.missing else "",
            self.statement and quote("QUESTION" if self.question else "STATEMENT", self.statement),
        )


def audit_result(asker: Asker, brief: Brief, proof: Candidate, seats: int) -> Scrutiny:
    """Has a hunter and a panel examine it side by side, and checks each serious objection and attack.

    Jobs are keyed by the proof's text, so two results in one lane must differ in it.
    """
    asker = replace(asker, problem=brief.problem)
    proof = proof.model_copy(update={"own_conclusion": brief.open_ended})
    hunted, panel = both(lambda: hunt(asker, proof), lambda: judge(seats_for(asker, proof, seats)))
    return Scrutiny(hunt=hunted, panel=panel)
