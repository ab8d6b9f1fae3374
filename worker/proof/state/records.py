"""Texts and the judgements on them, as stored. A verdict is kept with its text, so it cannot stray."""

from enum import StrEnum
from operator import not_

from pydantic import Field

from models.frozen import Frozen
from worker.proof.replies.sections import fingerprint
from worker.proof.state.gists import Names, gist
from worker.tools.literature.records import Work

ID_LENGTH = 8  # Of a finding's id.


class Claim(StrEnum):
    PROOF = "proof"
    DISPROOF = "disproof"
    PARTIAL = "partial"


class Asks(StrEnum):
    """What a search's problem wants."""

    STATEMENT = "statement"  # A proof or a disproof.
    WHETHER = "whether"  # A yes, which is a proof, or a no, which is a disproof.
    WHAT = "what"  # An answer that is still to be found, with its proof.


class GapKind(StrEnum):
    WRONG_STATEMENT = "wrong-statement"
    ERROR = "error"
    MISSING_STEP = "missing-step"
    CONDITIONAL = "conditional"
    CIRCULAR = "circular"  # Assumes something as strong as the theorem.
    CITATION = "citation"
    FALSE_CITATION = "false-citation"  # The cited result is itself false.
    OTHER = "other"


class Ruling(StrEnum):
    UNCHECKED = "unchecked"
    DISMISSED = "dismissed"  # There is no gap. Only this clears an objection.
    REPAIRABLE = "repairable"
    FATAL = "fatal"
    UPHELD = "upheld"  # It stands, and the checker has not said whether it can be repaired.


class Gap(Frozen):
    text: str
    id: str = Field(default_factory=lambda gap: fingerprint(gap.get("text", ""))[:ID_LENGTH])
    lines: tuple[int, int] | None = None  # First and last, from 1, in the audited text split at "\n".
    kind: GapKind = GapKind.OTHER
    serious: bool = True
    ruling: Ruling = Ruling.UNCHECKED
    ruling_reason: str = ""
    ruled_by: str | None = None  # The checker's model.
    repair: str = ""  # The checker's, which nobody has audited.
    more_lines: tuple[tuple[int, int], ...] = Field(default=(), exclude_if=not_)  # Its other places.
    repeated: bool = Field(default=False, exclude_if=not_)  # An earlier version drew it too.
    answer: str = Field(default="", exclude_if=not_)  # The author's, which its ruling has weighed.
    set_aside: bool = Field(default=False, exclude_if=not_)  # It is dismissed on the user's authority alone.

    @property
    def spans(self) -> tuple[tuple[int, int], ...]:
        return (self.lines, *self.more_lines) if self.lines else ()

    @property
    def stands(self) -> bool:
        return self.serious and self.ruling is not Ruling.DISMISSED

    @property
    def withdrawn(self) -> bool:
        """Whether its auditor, when asked, said that it is no gap."""
        return not self.serious and self.ruling is Ruling.DISMISSED

    @property
    def blocks_route(self) -> bool:
        """Whether it says that the text assumes the theorem, and no checker has found a way round that."""
        return self.stands and self.kind is GapKind.CIRCULAR and self.ruling is not Ruling.REPAIRABLE

    @property
    def check_failed(self) -> bool:
        """Whether a checker was asked, and gave no ruling."""
        return self.ruling is Ruling.UNCHECKED and bool(self.ruling_reason)

    @property
    def alleges_error(self) -> bool:
        """Whether it says that something is wrong, and not merely that something is missing."""
        return self.kind in (GapKind.ERROR, GapKind.WRONG_STATEMENT, GapKind.FALSE_CITATION)

    @property
    def finds_wrong(self) -> bool:
        return self.alleges_error and self.ruling in (Ruling.FATAL, Ruling.UPHELD)

    @property
    def place(self) -> str:
        if self.lines is None:
            return "whole text"
        places = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in self.spans)
        return f"line {places}" if places.isdigit() else f"lines {places}"


class Execution(Frozen):
    """A program, and what the `python` tool said of it."""

    code: str
    ran: bool = False
    reason: str | None = None  # Why it did not run.
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    limit: str | None = None

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNCONFIRMED = "unconfirmed"  # No objection stands, yet the auditor gave no clean pass.
    UNREADABLE = "unreadable"


class Status(StrEnum):
    """What an auditor takes a claim of a paper for."""

    OWN = "own"
    CONFIRMED = "confirmed"  # Quoted, and known to the auditor.
    UNCONFIRMED = "unconfirmed"
    CONJECTURED = "conjectured"


class Audit(Frozen):
    verdict: Verdict
    model: str | None = None
    reading: str = ""  # The auditor's account of what it checked.
    gaps: tuple[Gap, ...] = ()
    sound: tuple[str, ...] = ()  # Lemmas whose proofs it vouches for.
    doubted: tuple[str, ...] = ()  # Outside results that it could not confirm as standard.
    fault: str | None = None  # Why it is no judgement at all, so that another auditor may take its seat.
    replaces: "Audit | None" = None  # The undecided audit that held this seat before.
    confirmed: tuple[str, ...] = Field(default=(), exclude_if=not_)  # Outside results that it vouches for.
    recalled: tuple[str, ...] = Field(default=(), exclude_if=not_)  # Those that the text does not list.
    experiments: tuple[Execution, ...] = Field(default=(), exclude_if=not_)
    incomplete: bool = Field(default=False, exclude_if=not_)  # Cut off or out of form, so never a pass.
    # Of a part of a paper. The two lists hold keys, and `relied` is None if the auditor has not said.
    status: Status | None = Field(default=None, exclude_if=not_)
    relied: tuple[str, ...] | None = Field(default=None, exclude_if=lambda value: value is None)
    borrowed: tuple[str, ...] = Field(default=(), exclude_if=not_)

    @property
    def sittings(self) -> "list[Audit]":
        """Every audit that has held this seat, this one last."""
        return [*(self.replaces.sittings if self.replaces else ()), self]

    @property
    def objections(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.stands]


class Source(StrEnum):
    STANDARD = "standard"
    REFERENCE = "reference"  # Its quotation was found in the user's references.
    LITERATURE = "literature"  # It was checked at its source.
    UNVERIFIED = "unverified"
    ASSUMED = "assumed"  # An earlier result of the user's paper.

    @property
    def confirmed(self) -> bool:
        return self in (Source.STANDARD, Source.REFERENCE, Source.LITERATURE)


class Traced(StrEnum):
    CONFIRMED = "confirmed"
    DIFFERS = "differs"
    NOT_FOUND = "not found"


class Sourcing(Frozen):
    """What came of checking an outside result at its source."""

    finding: Traced
    work: Work | None = None  # The version that was read, or sought.
    place: str = ""
    quotation: str = ""  # Code has found it in that version.
    reason: str = ""  # The checker's comparison, or why code does not take its word.
    model: str | None = None
    doubts: bool = False  # What was seen speaks against the citation, so nobody's memory can confirm it.

    @property
    def sentence(self) -> str:
        if self.finding is Traced.NOT_FOUND or not self.work:
            return f"Not found at a source. {self.reason}".strip()
        place = ", ".join(filter(None, (f"arXiv:{self.work.paper}", self.place)))
        said = "Confirmed in" if self.finding is Traced.CONFIRMED else "It differs from"
        return f"{said} {place}: “{' '.join(self.quotation.split())}”"


class OutsideResult(Frozen):
    name: str
    statement: str = ""
    source: Source = Source.UNVERIFIED
    quotation: str = ""
    citation: str = Field(default="", exclude_if=not_)  # What else its author says of the source, unchecked.
    found_in: str = Field(default="", exclude_if=not_)  # The paper of a library that holds its quotation.
    checked: Sourcing | None = Field(default=None, exclude_if=lambda value: value is None)


class Computation(Frozen):
    """A program on which a text relies."""

    name: str
    establishes: str
    program: str
    run: Execution | None = None
    certificate: bool = False  # A hunter wrote it, to certify a counterexample.


class Finding(StrEnum):
    REFUTED = "refuted"  # The program ran, and a checker agreed that it tests the claim as stated.
    NOT_CHECKED = "not-checked"  # No finished check refuted the claim, and none found the attack wrong.
    REJECTED = "rejected"  # Its own program, run to the end, or a checker found it wrong.


STATEMENT = "statement"  # The target of a counterexample to the problem itself.
ANSWER = "the answer"  # That of one to a text's answer, where the problem asks to find something.
PROGRAM = "its own program"  # What rules on a certificate whose assertion fails.
MIN_CLAIM = 16  # Characters. A shorter claim may recur with another meaning.


class Certificate(Frozen):
    target: str  # A lemma's id, STATEMENT, ANSWER, or the hunter's own words for a step.
    claim: str
    argument: str
    execution: Execution
    finding: Finding
    reason: str
    argued: bool = False  # It has no working program, and a checker accepted its argument alone.
    ruled_by: str | None = None  # The checker's model, or PROGRAM.

    @property
    def id(self) -> str:
        return fingerprint(self.claim + self.argument + self.execution.code)

    @property
    def stands(self) -> bool:
        return self.finding is not Finding.REJECTED

    def quotes(self, text: str) -> bool:
        """Whether the text makes the attacked claim word for word."""
        claim = "".join(self.claim.split())
        return len(claim) >= MIN_CLAIM and claim in "".join(text.split())


class Hunt(Frozen):
    model: str | None = None
    report: str = ""
    certificates: tuple[Certificate, ...] = ()
    experiments: tuple[Execution, ...] = ()
    fault: str | None = None

    @property
    def standing(self) -> list[Certificate]:
        return [each for each in self.certificates if each.stands]


class Lemma(Frozen):
    id: str
    alias: str = ""  # The name that its author used instead of the id.
    statement: str
    proof: str
    uses: tuple[str, ...] = ()
    outside: tuple[OutsideResult, ...] = ()
    author: str | None = None  # A model.
    title: str = ""  # What its author calls it, as in "A1.2 (the key bound)".
    setting: tuple[str, ...] = ()  # Passages of its work, such as notation, that stand before it.
    computations: tuple[Computation, ...] = Field(default=(), exclude_if=not_)


class Candidate(Frozen):
    """A self-contained text, exactly as auditors see it."""

    text: str
    claim: Claim = Claim.PROOF
    route: str | None = None
    round: int | None = None
    authors: tuple[str, ...] = ()  # Models.
    lemmas: tuple[Lemma, ...] = ()  # All that the text holds.
    outside: tuple[OutsideResult, ...] = ()
    turn: int = Field(default=0, exclude_if=not_)  # Of repair, within its round.
    computations: tuple[Computation, ...] = Field(default=(), exclude_if=not_)
    # The gist of a hunter's argument, where the text holds its certificate as well.
    counterexample: str = Field(default="", exclude_if=not_)
    # Its problem may leave open what is to be proved. Then the statement under attack is its own conclusion.
    own_conclusion: bool = Field(default=False, exclude_if=not_)
    asks: Asks | None = Field(default=None, exclude_if=not_)  # With none, a proved no is a proof too.
    examined_as: str = Field(default="", exclude_if=not_)  # The id under which its jobs are already stored.

    @property
    def id(self) -> str:
        """What the keys of its jobs are made of. It ignores all spacing, so two texts can share one."""
        return self.examined_as or fingerprint(self.text)

    @property
    def names(self) -> Names:
        return tuple((lemma.id, lemma.alias) for lemma in self.lemmas)

    @property
    def gist(self) -> str:
        """The same for a text that is only rewrapped or renumbered, and argues for the same side."""
        return gist(self.text, self.names) + ("-disproof" if self.claim is Claim.DISPROOF else "")

    @property
    def version(self) -> tuple[str, str]:
        """The same only for the very text that an audit judged."""
        return self.id, self.gist

    @property
    def finds_answer(self) -> bool:
        """Whether its problem has no statement to refute, so that only its answer can be shown wrong."""
        return self.asks is Asks.WHAT and self.claim is not Claim.DISPROOF


class Panel(Frozen):
    candidate: Candidate
    audits: tuple[Audit, ...]  # One a seat.
    # The text's outside results as this panel left them. None until they are settled.
    outside: tuple[OutsideResult, ...] | None = Field(default=None, exclude_if=lambda value: value is None)
    added_references: int = Field(default=0, exclude_if=not_)  # How many its run had been given by then.

    @property
    def conditions(self) -> tuple[OutsideResult, ...]:
        """The results that nobody could confirm, if nothing else kept the text from passing."""
        return tuple(each for each in self.outside or () if self.passed and not each.source.confirmed)

    @property
    def passes(self) -> int:
        return sum(audit.verdict is Verdict.PASS for audit in self.audits)

    @property
    def passed(self) -> bool:
        return bool(self.audits) and self.passes == len(self.audits)

    @property
    def rejected(self) -> bool:
        """Whether an auditor judged it and gave no pass. If neither this nor `passed`, it was unreadable."""
        return any(audit.verdict is not Verdict.PASS and not audit.fault for audit in self.audits)

    @property
    def objections(self) -> list[Gap]:
        return [gap for audit in self.audits for gap in audit.objections]


class Recheck(Frozen):
    """A counterexample to an earlier text of a route, checked against a later one."""

    text: str  # The later text's id.
    certificate: str  # Its id.
    gap: Gap  # Dismissed if the counterexample no longer applies.
    gist: str = ""  # The later text's, which tells it from another with the same id. A migrated one has none.

    def is_of(self, text: Candidate) -> bool:
        return self.text == text.id and self.gist in ("", text.gist)


class Examination(Frozen):
    """A text with its hunt and audit. A baseline has neither, and a repair that fails its audit no hunt."""

    written: Candidate
    hunt: Hunt | None = None
    audit: Audit | None = None
    finalists: tuple[Candidate, ...] = ()  # Fit for the final audit: the text, or its hunter's disproof.
    # Of a long text: a mark for each lemma that passed on its own, and why another's check did not finish.
    cleared: tuple[str, ...] = Field(default=(), exclude_if=not_)
    unscreened: tuple[str, ...] = Field(default=(), exclude_if=not_)

    @property
    def certificates(self) -> tuple[Certificate, ...]:
        return self.hunt.certificates if self.hunt else ()

    @property
    def standing(self) -> list[Certificate]:
        return self.hunt.standing if self.hunt else []

    @property
    def unfinished_audit(self) -> bool:
        """Whether its auditor gave no judgement, so that its answers to earlier objections are unchecked."""
        return bool(self.audit and self.audit.fault)

    @property
    def held_back(self) -> bool:
        """Whether it was kept from the final audit, and its own audit is still owed."""
        return self.unfinished_audit and self.written not in self.finalists

    @property
    def faulted(self) -> bool:
        """Whether an objection stands against the text, or one of its own claims is refuted."""
        refuted = (each for each in self.certificates if each.finding is Finding.REFUTED)
        return bool(self.audit and self.audit.objections) or any(each.target != STATEMENT for each in refuted)
