"""The prover: one conversation for a goal, which goes on until Lean accepts a proof or a refutation.

The model may state lemmas, and each then gets a conversation of its own. Those run side by side, and their
goal hears of them only when all have ended. So nothing depends on which job ended first, and a replay asks
for the very same jobs.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from worker.planning.steps import Steps, rationed, together
from worker.proof.lean import automation, refuting, replies
from worker.proof.lean.allowance import Allowance, spent
from worker.proof.lean.bench import Bench, LeanJobFailed
from worker.proof.lean.candidates import Candidate, Tried, try_batches
from worker.proof.lean.commands import Written, declared_in
from worker.proof.lean.drafts import REFUTATION, Draft, draft_of
from worker.proof.lean.lemmas import Lemmas, pruned, renamed
from worker.proof.lean.messages import said
from worker.proof.lean.placement import Placement, whole
from worker.proof.lean.records import LemmaRecord, LemmaState, Proof, ProverParams, Result
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.prompting import Passage, Task
from worker.proof.roles.turns import Turns, UserTurn
from worker.tools.lean.reports import Part, Survey, Trial, shown_name
from worker.tools.lean.sources import trimmed

KEY = "lean/prover"  # Begins the key of each call.
MARK = "⟪HOLE⟫"
CONTEXT_BYTES = 60_000  # Of the file before a hole, in a prompt. The model can read what is left out.
LOOKUP_CHARACTERS = 16_000  # Of one turn's searches and reads.
IMPORTED_DEFINITIONS, IMPORTED_CHARACTERS = 3, 2_000  # Each is looked up for a first turn.
LEMMAS_PER_SPLIT = 5
LEMMA_TURNS = 12  # After these, a lemma's goal hears how it stands, and may state it again for as many more.
UNAIDED_TURNS = 8  # To find a proof that does without a lemma which has stayed open.

Told = tuple[str, str]  # What a request was, and what came of it.


@dataclass(frozen=True)
class Setting:
    """What all the goals under one hole share."""

    asker: Asker
    bench: Bench
    params: ProverParams
    survey: Survey
    objection: Callable[[Proof], str | None]  # Of the gate or of an answer's judge, once it is known.
    guide: str = ""  # An argument in words, if there is one.
    proved: Sequence[str] = ()  # Theorems that the file shows with a `sorry`, although they have a proof.
    barred: Sequence[str] = ()  # Those that no proof may use.
    lost: Collection[str] = ()  # Those that have stayed open since the conversation began.
    also: Sequence[str] = ()  # Further statements that the hole's answers must make true.


def _shortened(text: str, limit: int) -> str:
    data = text.encode()
    if len(data) <= limit:
        return text
    head, tail = (part.decode(errors="ignore") for part in (data[: limit // 4], data[-3 * limit // 4 :]))
    return f"{head}\n/- … a part is left out here … -/\n{tail}"


def _file_before(placement: Placement, limit: int) -> str:
    approach = (step.text for step in replace(placement, lemmas=()).approach({}))
    return _shortened(trimmed(placement.source[: placement.start] + "".join(approach)).strip(), limit)


class _Goal:
    """The conversation on one goal."""

    def __init__(
        self, setting: Setting, placement: Placement, stem: str, key: str, parent: "_Goal | None"
    ) -> None:
        self.setting, self.placement, self.stem, self.key, self.parent = setting, placement, stem, key, parent
        self.lineage: list[_Goal] = [self, *parent.lineage] if parent else [self]
        self.lemmas, self.answers = Lemmas(), dict[int, str]()
        self.proof: Proof | None = None
        self.refutation: str | None = None
        self.last_try: Proof | None = None
        self.last_word = ""  # Lean's, on that try.
        self.failure: str | None = None  # Of a job. Nothing may follow, since a resume brings the job back.
        self.fault: str | None = None  # Why the model cannot go on.
        self._settled, self._turn, self._last_turn = False, 0, 0
        self._next: UserTurn | None = None
        self._children: dict[str, _Goal] = {}
        self._turns = Turns(setting.asker, Role.FORMALIZER, 0, self._task)

    @property
    def _may_split(self) -> bool:
        return len(self.lineage) <= self.setting.params.depth

    def _imported(self) -> list[str]:
        """The source of the goal's definitions that lie in other modules, and what is known about them."""
        placement, bench = self.placement, self.setting.bench
        shown = declared_in(placement.source[: placement.place] + (bench.setup.challenge or ""))
        shown |= declared_in("\n".join(placement.lemmas))
        names = [it for it in placement.site.sorry.goals[0].definitions if it.rpartition(".")[2] not in shown]
        if not (names := names[:IMPORTED_DEFINITIONS]):
            return []
        found = bench.look_up(placement.start, names, names, len(names) * IMPORTED_CHARACTERS)
        return ["\n\n".join(each) for each in zip(found.reads, found.searches, strict=True)]

    def _task(self) -> Task:
        setting, placement = self.setting, self.placement
        site, room = placement.answered_site({})[0], setting.asker.setup.cast.part(Role.FORMALIZER).room
        values = {
            "setup": setting.survey,
            "challenge": setting.bench.setup.challenge,
            "module": setting.bench.file.module,
            "file": _file_before(placement, min(room // 4, CONTEXT_BYTES)),
            "imported": self._imported(),
            "proved": setting.proved,
            "barred": [shown_name(name) for name in setting.barred],
            "guide": setting.guide,
            "lemmas": "\n\n".join(placement.lemmas),
            "purpose": self.parent and self.parent.placement.site.text,
            "declaration": trimmed(site.marked(MARK)),
            "hole": MARK,
            "goal": site.goal,
            "stem": self.stem,
            "blanks": placement.asked,
            "also": setting.also,
            "refutation": REFUTATION,
            "split": LEMMAS_PER_SPLIT * self._may_split,
            "split_first": setting.params.split_first and not self.parent,
        }
        # What a run paid for before the prover was a conversation.
        earlier = [] if self.parent else setting.asker.steps.replies("lean/goal-")
        notes = [Passage("EARLIER REPLY", each.value["text"]) for each in reversed(earlier)]
        return Task("lean_prover", replies.SECTIONS, (), values, notes)

    def work(self, turns: int = 0) -> None:
        """Goes on for this many turns, or with 0 to the end."""
        self._last_turn = turns and self._turn + turns
        try:
            while not (self._settled or self.failure or self.fault or 0 < self._last_turn <= self._turn):
                self._take_turn()
        except LeanJobFailed as failure:
            self.failure = str(failure)

    def _take_turn(self) -> None:
        self._turn += 1
        key, summary = f"{self.key}/turn-{self._turn}", f"{self.key}/summary-{self._turn}"
        if self._next:
            self._turns.make_room(key, self._next, summary)
        reply = self._turns.send(key, self._next, continues=True)
        self.failure = self.setting.asker.steps.failure(summary) or self.setting.asker.steps.failure(key)
        if reply.fault and not reply.unfinished:
            self.fault = reply.fault
        told = [] if reply.fault else [*self._respond(replies.read(reply.text, self._turns.mark or ""))]
        self._next = UserTurn(
            "lean_result", {"told": told, "fault": reply.fault, "kept": [*self.lemmas.kept]}
        )

    def _respond(self, asked: replies.Requests) -> Iterator[Told]:
        bench, placement = self.setting.bench, self.placement
        self.answers |= {
            blank.number: text for blank, text in zip(placement.asked, asked.answers, strict=False)
        }
        if asked.searches or asked.reads:
            room = min(self._turns.settings.room // 8, LOOKUP_CHARACTERS)
            found = bench.look_up(placement.start, asked.searches, asked.reads, room)
            yield from zip((f"Search for `{each}`" for each in asked.searches), found.searches, strict=True)
            yield from zip((f"Reading `{each}`" for each in asked.reads), found.reads, strict=True)
        checks = [("Check", text) for text in asked.checks]
        proofs = [("Proof", text) for text in asked.proofs or [""] * bool(asked.lemmas)]
        for kind, text in (*checks, *proofs):
            if self._settled or self.failure:
                return
            draft = draft_of(text, placement, asked.lemmas * (kind == "Proof"))
            self.answers |= {
                each.number: draft.answers[each.number]
                for each in placement.asked
                if each.number in draft.answers
            }
            if draft.refutes and kind == "Proof":
                yield "Refutation", self._refute(draft)
            elif kind == "Check" or not (draft.own or draft.tactic):
                yield "Check", self._check(draft)
            else:
                yield kind, self._attempt(draft)

    def _check(self, draft: Draft) -> str:
        """Lean's answer to any code. Tactics run at the hole, and a whole proof that works is taken."""
        bench, placement = self.setting.bench, self.placement
        if draft.tactic and not draft.own:
            return self._attempt(draft, may_split=False)
        helpers = [each.text for each in draft.helpers]
        own = [draft.own.text] if draft.own else []
        lemmas = self.lemmas.under(helpers, *own)
        approach = placement.approach(self.answers)
        steps = (*approach, *map(whole, (*lemmas, *own)))
        trial = Trial(steps=steps, seconds=bench.seconds)
        ((outcome,),) = bench.trials([Part(place=placement.start, trials=(trial,))])
        self.lemmas.keep(lemmas, outcome.steps[len(approach) :], (*self.setting.barred, *self._unanswered))
        clean = outcome.steps and not any(
            it.errors or it.holes for step in outcome.steps[len(approach) :] for it in step
        )
        if draft.tactic and clean:
            return self._attempt(draft)
        return said(steps, outcome, len(approach)) or "Lean accepts it, and prints nothing."

    @property
    def _unanswered(self) -> list[str]:
        return [each.name for each in self.placement.asked if each.number not in self.answers]

    def _try(self, proof: Proof) -> Tried:
        return try_batches(self.setting.bench, [[Candidate(self.placement, proof)]])[0][0]

    def _attempt(self, draft: Draft, *, may_split: bool = True) -> str:
        if draft.tactic is None:
            return f"Only {MARK} can be filled, and all else stays as it is. Send just its tactics."
        if self._unanswered:
            return f"It was not tried, since there is no answer yet for: {', '.join(self._unanswered)}."
        lemmas = self.lemmas.under(
            [each.text for each in draft.helpers], draft.tactic, *self.answers.values()
        )
        tried = self._try(
            Proof(tactic=draft.tactic, lemmas=lemmas, prefix=draft.prefix, answers=self.answers)
        )
        self.lemmas.keep(tried.candidate.proof.lemmas, tried.helpers, self.setting.barred)
        if (complaint := self._complaint(tried, may_split)) and pruned(tried.proof) != tried.proof:
            needed = self._try(pruned(tried.proof))  # The fault may lie in a lemma that it does not use.
            tried, complaint = (tried, complaint) if self._complaint(needed, may_split) else (needed, None)
        self.last_try, self.last_word = tried.proof, complaint or ""
        return complaint or (self._split(tried) if tried.open_lemmas else self._submit(tried))

    def _complaint(self, tried: Tried, may_split: bool) -> str | None:
        return tried.complaint(open_lemmas=may_split and self._may_split, barred=self.setting.barred)

    def _submit(self, tried: Tried) -> str:
        """Takes a proof that the workbench accepts, unless something speaks against it."""
        setting, proof = self.setting, tried.proof
        taken = "\n".join(
            (self.placement.source, setting.bench.setup.challenge or "", *self.placement.lemmas)
        )
        tidy = renamed(pruned(proof), self.stem, taken.__contains__)
        if tidy != proof and not self._complaint(again := self._try(tidy), may_split=False):
            proof = again.proof
        if not self.parent and (objection := setting.objection(proof)):
            self.last_word = objection
            return objection
        if not self.parent and (lost := sorted(set(setting.lost).intersection(proof.rests_on))):
            self.proof, self._last_turn = self.proof or proof, self._last_turn or self._turn + UNAIDED_TURNS
            names = ", ".join(f"`{shown_name(name)}`" for name in lost)
            return f"Lean accepts it, but it rests on {names}, which could not be proved. Do without that."
        self.proof, self._settled = proof, True
        return "Lean accepts it."

    def _refute(self, draft: Draft) -> str:
        bench, placement = self.setting.bench, self.placement
        if not self.parent and (placement.blanks_before or placement.blanks_within):
            return "That would refute only one answer. Prove the statement for the right one."
        lemmas = self.lemmas.under([each.text for each in draft.helpers])
        complaint = refuting.complaint(bench, placement, lemmas)
        if complaint := complaint or (None if self.parent else refuting.objection(bench, placement, lemmas)):
            return complaint
        self.proof, self.refutation, self._settled = None, "\n\n".join(lemmas), True
        return "Lean accepts it."

    def _bad_split(self, tried: Tried) -> str | None:
        """Why its open lemmas are not worth paying for."""
        if any(len(each.holes) > 1 for helper in tried.helpers for each in helper):
            return "A lemma that is handed on may have only one `sorry`."
        if len(tried.open_lemmas) > LEMMAS_PER_SPLIT:
            return f"At most {LEMMAS_PER_SPLIT} lemmas can be handed on at once."
        for site in tried.open_lemmas.values():
            if not all(goal.is_proof for goal in site.sorry.goals):
                return f"A `sorry` may stand only for a proof:\n{site.text}"
            if site.counterexample:
                return f"This lemma is false: {site.counterexample}.\n{site.text}"
            if any(site.key == each.placement.site.key for each in self.lineage):
                return f"This lemma only restates a goal that it is meant to prove:\n{site.text}"
        return None

    def _child(self, placement: Placement) -> "_Goal":
        """The lemma's conversation after its next turns. One that was stated before goes on where it was."""
        site, setting = placement.site, self.setting
        name, key = Written(site.text).name, f"{self.key}/lemma-{fingerprint(site.text)[:8]}"
        child = self._children.setdefault(key, _Goal(setting, placement, name, key, self))
        child.placement, earlier = placement, [Written(each).name for each in placement.lemmas]
        if child.proof and child._complaint(child._try(child.proof), may_split=False):
            child.proof, child._settled = None, False  # It leant on a lemma that is no longer before it.
        if not child._settled:
            candidates = automation.candidates(placement, setting.survey.libraries, earlier)
            (child.proof,) = automation.automate(setting.bench, [candidates], setting.barred)
            child._settled = child.proof is not None
        child.work(LEMMA_TURNS)
        return child

    def _split(self, tried: Tried) -> str:
        """Has the open lemmas proved, and then tries the proof with theirs."""
        if complaint := self._bad_split(tried):
            return complaint
        proof, stated = tried.proof, tried.open_lemmas
        places = (
            self.placement.of_lemma(site, proof.lemmas[:at], self.answers) for at, site in stated.items()
        )
        children = dict(zip(stated, together(*(partial(self._child, each) for each in places)), strict=True))
        lemmas = [
            text
            for at, lemma in enumerate(proof.lemmas)
            for text in (children[at].filled() if at in children else [lemma])
        ]
        joined = self._try(proof.model_copy(update={"lemmas": tuple(lemmas)}))
        self.lemmas.keep(joined.candidate.proof.lemmas, joined.helpers, self.setting.barred)
        self.failure = next((each.failure for each in children.values() if each.failure), None)
        unproved = [each.record() for each in children.values() if not each.proof]
        self.lemmas.unproved |= {each.name: each for each in unproved}
        if not unproved:
            return self._complaint(joined, may_split=False) or self._submit(joined)
        return "\n\n".join(f"`{each.name}` has no proof. {each.reason}" for each in unproved)

    def filled(self) -> list[str]:
        """A lemma with its proof, after that proof's own lemmas."""
        if self.proof is None:
            return [self.placement.site.text]
        return [*self.proof.lemmas, self.proof.prefix + self.placement.site.filled(self.proof.tactic)]

    def record(self) -> LemmaRecord:
        """Of a lemma that has no proof."""
        reason = (
            f"It is false:\n{self.refutation}"
            if self.refutation
            else self.fault and f"Work ended: {self.fault}."
        )
        last = f" The last try was:\n{self.last_try.text}\n{self.last_word}" if self.last_try else ""
        state = LemmaState.GIVEN_UP if reason and not self.failure else LemmaState.OPEN
        reason = (
            reason or f"It has had {self._turn} turns, and gets more if you state it again unchanged.{last}"
        )
        return LemmaRecord(name=self.stem, text=self.placement.site.text, state=state, reason=reason)


def prove(
    setting: Callable[[Steps], Setting], steps: Steps, placement: Placement, stem: str, allowance: Allowance
) -> Result:
    """Proves a hole. The caller has tried automation on it, which it can do for many holes at once."""
    if placement.site.counterexample:
        return Result(reason=f"The goal is false: {placement.site.counterexample}.")
    ended = steps.replies(KEY)

    def script(steps: Steps) -> _Goal:
        (goal := _Goal(setting(steps), placement, stem, KEY, None)).work()
        return goal

    goal = rationed(steps, script, partial(allowance.refusal, ended))
    stopped = f"The work stopped, because {goal.failure or goal.fault}.".replace("..", ".")
    return Result(
        proof=goal.proof,
        refutation=goal.refutation,
        reason=None if goal.proof or goal.refutation else stopped,
        failure=goal.failure,
        replies=len(ended),
        usd=spent(ended),
        last_try=goal.last_try,
        lemmas=goal.lemmas.records(),
    )
