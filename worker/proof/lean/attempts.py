"""The work on one goal in one round: automation and a model's proofs, or else a sketch."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from worker.proof.lean import automation
from worker.proof.lean.bench import Bench, LeanJobFailed
from worker.proof.lean.candidates import (
    SECONDS,
    CandidateBatch,
    ProofCandidate,
    Tried,
    quoted_notes,
    try_batches,
)
from worker.proof.lean.records import Proof, ProverParams
from worker.proof.lean.replies import DIRECT, SKETCH, Proposal
from worker.proof.lean.tree import GoalNode, Tree, Try
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.tools.lean.reports import LeanOutcome, Survey, Trial, shown_name

LEMMAS_PER_SKETCH = 5
MARK = "⟪HOLE⟫"
CONTEXT_BYTES = 120_000  # Of the file before a hole, in a prompt. Its first and last parts are kept.
KEY_CHARACTERS = 40  # Of a goal's name, in the keys of its calls.
OLD_TRY_CHARACTERS = 1_200  # Of each part of a try that is not the latest.


@dataclass(frozen=True)
class Setting:
    """What all the goals under one hole share."""

    asker: Asker
    bench: Bench
    params: ProverParams
    survey: Survey
    before: str  # The file up to the hole's command.
    source: str  # The user's own text, whose names no lemma may take.
    guide: str = ""  # An argument in words, if there is one.
    proved: Sequence[str] = ()  # Theorems that `before` shows with a `sorry`, although they have a proof.
    barred: Sequence[str] = ()  # Those that no proof may use.


@dataclass
class RoundEnding:
    """What a round brought for one goal. The tree takes it in only when the whole round has ended."""

    tried: Tried | None = None  # A proof or sketch that Lean accepts.
    automated: Proof | None = None  # Or one that automation found.
    objection: str | None = None
    failure: str | None = None
    replies: int = 0
    history: list[Try] = field(default_factory=list)


def _shortened(text: str, limit: int) -> str:
    data = text.encode()
    if len(data) <= limit:
        return text
    head, tail = (part.decode(errors="ignore") for part in (data[: limit // 4], data[-3 * limit // 4 :]))
    return f"{head}\n/- … a part is left out here … -/\n{tail}"


def _scratch_output(text: str, outcome: LeanOutcome) -> str:
    notes = [note for command in outcome.commands for note in command.notes]
    return outcome.failure or quoted_notes(text, notes) or "Lean accepts it, and prints nothing."


class Attempts:
    def __init__(self, setting: Setting, tree: Tree, node: GoalNode) -> None:
        assert node.site
        self.setting, self.tree, self.node, self.site = setting, tree, node, node.site
        self.scope = "".join(tree.text_in_scope(lemma) + "\n\n" for lemma in tree.scope(node))
        self.before = f"{setting.before}\n{self.scope}" if self.scope else setting.before
        self.ending = RoundEnding()

    def _ask(self, step: str, form: ReplyFormat[Proposal], **values: Any) -> Proposal | None:
        """Asks the model, and notes any objection. None for a useless reply, as the history then says."""
        setting, asker, history = self.setting, self.setting.asker, self.node.history + self.ending.history
        room = asker.setup.cast.part(Role.FORMALIZER).room
        name = self.node.name
        key = f"lean/goal-{name[-KEY_CHARACTERS:]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}/{step}"
        old = [Try(*(_shortened(part, OLD_TRY_CHARACTERS) for part in vars(it).values())) for it in history]
        answer = ask(
            asker,
            key,
            Role.FORMALIZER,
            form,
            setup=setting.survey,
            challenge=setting.bench.challenge,
            file=_shortened(setting.before, min(room // 3, CONTEXT_BYTES)),
            proved=setting.proved,
            barred=[shown_name(name) for name in setting.barred],
            guide=setting.guide,
            lemmas=self.scope.strip(),
            declaration=self.site.marked(MARK),
            hole=MARK,
            stem=name,
            goal=self.site.goal,
            purpose=self.node.parent and self.node.parent.text,
            tries=old[:-1] + history[-1:],
            **values,
        )
        if failure := asker.steps.failure(key):
            raise LeanJobFailed(failure)
        self.ending.replies += 1
        if answer.value is None:
            self.ending.history.append(Try("", "", f"The reply could not be used, because {answer.fault}."))
            return None
        if answer.value.objection and not answer.value.proofs:
            self.ending.objection = answer.value.objection
        return answer.value.renamed(name, lambda new: new in setting.source or new in self.tree.lemmas)

    def _check(self, proposal: Proposal, *, open_lemmas: bool) -> bool:
        """Whether one of its proofs will do. All of them, and its scratch work, share one start of Lean."""
        candidates = [ProofCandidate(self.site, proof, proposal.lemmas) for proof in proposal.proofs]
        extra = [Trial(text=proposal.scratch, seconds=SECONDS)] if proposal.scratch else []
        ((tried, scratch),) = try_batches(
            self.setting.bench, [CandidateBatch(self.before, candidates, extra)]
        )
        failed = [Try("", "", _scratch_output(proposal.scratch, each), proposal.scratch) for each in scratch]
        for each in tried:
            fault = each.complaint(open_lemmas=open_lemmas, barred=self.setting.barred)
            complaint = fault or self._bad_split(each)
            if complaint is None:
                self.ending.tried = each
                return True
            failed.append(Try(proposal.lemmas, each.candidate.tactic, complaint))
        if len(failed) > 1:  # They are one reply, and the next prompt shows the latest reply in full.
            proofs = "\n\n-- or\n\n".join(each.proof for each in failed if each.proof)
            answers = "\n\n---\n\n".join(each.answer for each in failed)
            failed = [Try(proposal.lemmas, proofs, answers, proposal.scratch)]
        self.ending.history += failed
        return False

    def _bad_split(self, tried: Tried) -> str | None:
        """Why its open lemmas are not worth paying for."""
        if any(len(helper.holes) > 1 for helper in tried.helpers):
            return "A lemma may have only one `sorry`."
        sites = [site for helper in tried.helpers if (site := tried.open_site(helper))]
        if len(sites) > self.room:
            return f"A sketch may leave at most {self.room} lemmas open."
        above = {each.site.key for each in self.node.lineage if each.site}
        for site in sites:
            twin = self.tree.twin(site)
            if not all(goal.is_proof for goal in site.sorry.goals):
                return f"A `sorry` may stand only for a proof:\n{site.text}"
            if site.counterexample:
                return f"This lemma is false: {site.counterexample}.\n{site.text}"
            if site.key in above or (twin and self.node in self.tree.under(twin)):
                return f"This lemma only restates a goal that it is meant to prove:\n{site.text}"
            if twin and twin.given_up:
                return f"This lemma was given up before. {twin.given_up}\n{site.text}"
        return None

    @property
    def room(self) -> int:
        """How many open lemmas this goal's next sketch may have."""
        return min(LEMMAS_PER_SKETCH, self.setting.params.lemmas - self.tree.stated)

    def automate(self) -> bool:
        in_scope = [lemma.name for lemma in self.tree.scope(self.node)]
        twin = self.tree.twin(self.site)
        twins = [twin.name] if twin and twin is not self.node and twin.name in in_scope else []
        candidates = automation.candidates(self.site, self.setting.survey.libraries, twins, in_scope)
        batch = CandidateBatch(self.before, candidates)
        (self.ending.automated,) = automation.automate(self.setting.bench, [batch], self.setting.barred)
        return self.ending.automated is not None

    def prove(self) -> None:
        params = self.setting.params
        proofs, scratches = params.attempts, params.scratch_checks
        while proofs:
            step = f"proof-{self.ending.replies + 1}"
            proposal = self._ask(step, DIRECT, scratches=scratches, left=proofs)
            if self.ending.objection or (proposal and self._check(proposal, open_lemmas=False)):
                return
            if proposal and not proposal.proofs and scratches:
                scratches -= 1
            else:
                proofs -= 1

    def sketch(self) -> None:
        for number in range(self.node.sketches + 1, self.setting.params.sketches + 1):
            proposal = self._ask(f"sketch-{number}", SKETCH, room=self.room)
            if self.ending.objection or (proposal and self._check(proposal, open_lemmas=True)):
                return
