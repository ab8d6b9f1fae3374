"""A proposed proof for one hole: the trial that it becomes, and what Lean's reports say of it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from worker.proof.lean.bench import Bench
from worker.proof.lean.holes import Site
from worker.proof.lean.messages import said
from worker.proof.lean.placement import Placement, whole
from worker.proof.lean.records import Proof
from worker.tools.lean.reports import Command, LeanOutcome, Part, Step, Trial, shown_name
from worker.tools.lean.sources import Span

# These search for a proof each time that the file is built. What they found is written in their place.
_SEARCHES = re.compile(r"\b(?:exact|apply|try)\?")
_SUGGESTION = re.compile(r"Try (?:this|these):\s*(?:\[apply\] )?(.+?)(?:\s*\[apply\].*)?", re.DOTALL)


def _within(spans: Sequence[Span], offset: int) -> bool:
    return any(start <= offset < stop for start, stop in spans)


def _with_suggestions(text: str, commands: Sequence[Command]) -> str:
    """The text with what its searches found in their place, if each found something."""
    notes = sorted((note for each in commands for note in each.notes), key=lambda it: (it.line, it.column))
    found = [" ".join(each[1].split()) for note in notes if (each := _SUGGESTION.fullmatch(note.text))]
    return _SEARCHES.sub(lambda _: found.pop(0), text) if len(found) == len(_SEARCHES.findall(text)) else text


def unsound(step: Step, commands: Sequence[Command], allowed: Collection[str] = ()) -> Iterator[str]:
    """What the gate would refuse in a step that compiles. `allowed` are the user's own axioms."""
    for name in sorted({name for each in commands for name in each.axioms}.difference(allowed)):
        what = "a `sorry` in a library" if name == "sorryAx" else f"the axiom `{shown_name(name)}`"
        yield f"It rests on {what}, which is not allowed."
    for refused in (each for command in commands for each in command.refused):
        if _within(step.written, refused.start):
            yield f"The gate would refuse it on this version of Lean, for {refused.what}."


@dataclass(frozen=True)
class Candidate:
    placement: Placement
    proof: Proof
    seconds: int | None = None  # If not those of a model's check.
    heartbeats: int | None = None
    by_model: bool = True

    @cached_property
    def _own(self) -> tuple[Step, Span]:
        """The step of the hole's command, and where the tactic stands in it."""
        (site, answers), prefix = self.placement.answered_site(self.proof.answers), self.proof.prefix
        start = len(prefix) + site.sorry.start
        span = start, start + len(site.replacement(self.proof.tactic))
        written = ((0, len(prefix)), *((len(prefix) + a, len(prefix) + b) for a, b in answers), span)
        return Step(text=prefix + site.filled(self.proof.tactic), written=written * self.by_model), span

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return (*self.placement.approach(self.proof.answers), *map(whole, self.proof.lemmas), self._own[0])

    @property
    def span(self) -> Span:
        return self._own[1]

    @property
    def searches(self) -> bool:
        return bool(_SEARCHES.search(self.proof.text))

    def trial(self, seconds: int) -> Trial:
        """Its trial. One that succeeds spares those after it, unless something is still to be judged."""
        settles = None if self.by_model or self.searches else self.span
        return Trial(
            steps=self.steps, seconds=self.seconds or seconds, heartbeats=self.heartbeats, settles=settles
        )


@dataclass(frozen=True)
class Tried:
    candidate: Candidate
    outcome: LeanOutcome

    @property
    def helpers(self) -> Sequence[Sequence[Command]]:
        """What Lean made of each of the proof's lemmas."""
        return self.outcome.steps[-1 - len(self.candidate.proof.lemmas) : -1]

    @property
    def open_lemmas(self) -> dict[int, Site]:
        """The `sorry` of each lemma that has one, by the lemma's position."""
        pairs = enumerate(zip(self.candidate.proof.lemmas, self.helpers, strict=False))
        return {
            at: Site.of(text, 0, each, each.holes[0])
            for at, (text, step) in pairs
            for each in step
            if each.holes
        }

    @property
    def rests_on(self) -> set[str]:
        """The user's declarations with a `sorry` that it uses, and that its command did not use before."""
        used = {name for step in self.outcome.steps[-1:] for each in step for name in each.rests_on}
        added = self.outcome.steps[
            -1 - len(self.candidate.proof.lemmas) - len(self.candidate.placement.lemmas) :
        ]
        own = {name for step in added for each in step for name in each.declared}
        return used.difference(own, self.candidate.placement.site.command.rests_on)

    @property
    def proof(self) -> Proof:
        return self.candidate.proof.model_copy(update={"rests_on": tuple(sorted(self.rests_on))})

    def _faults(self, open_lemmas: bool, barred: Collection[str]) -> Iterator[str]:
        candidate, steps, original = self.candidate, self.outcome.steps, self.candidate.placement.site.command
        if not steps:
            yield self.outcome.failure or "It was not tried."
        if any(command.errors for step in steps for command in step):
            yield said(candidate.steps, self.outcome)
        if len(steps[-1]) != 1:
            yield "The proof must hold tactics only. Declarations go among the lemmas."
        if not all(len(each) == 1 and each[0].plain and each[0].declared for each in self.helpers):
            yield "Each lemma must be one `theorem` or `def`, with no attribute and no other command."
        own, first = steps[-1][0], len(steps) - 1 - len(self.helpers) - len(candidate.placement.lemmas)
        closed = [*zip(candidate.steps[:first], steps, strict=False), (candidate.steps[-1], steps[-1])]
        holed = (
            _within((*step.written, *[candidate.span] * (each is own)), hole.start)
            for step, commands in closed
            for each in commands
            for hole in each.holes
        )
        if any(holed) or any(each.hidden_sorry for step in steps[first:] for each in step):
            yield f"The proof rests on `sorry`.\n\n{said(candidate.steps, self.outcome)}"
        if not open_lemmas and self.open_lemmas:
            yield f"A lemma rests on `sorry`. Prove it too.\n\n{said(candidate.steps, self.outcome)}"
        for step, commands in zip(candidate.steps, steps, strict=True):
            yield from (
                unsound(step, commands, original.axioms) if step.written or commands is steps[-1] else ()
            )
        for name in sorted(self.rests_on.intersection(barred)):
            yield f"The proof rests on `{shown_name(name)}`, which may not be used. Do without it."
        if own.arity != original.arity:
            yield "The proof uses a variable of the section, which Lean would add to the statement."

    def complaint(self, *, open_lemmas: bool = False, barred: Collection[str] = ()) -> str | None:
        """Why it does not fill the hole. With `open_lemmas`, its lemmas may still have holes."""
        return next(self._faults(open_lemmas, barred), None)

    def with_suggestions(self) -> Candidate | None:
        """The candidate with what its searches found in their place."""
        if not self.candidate.searches or self.complaint(open_lemmas=True):
            return None
        proof = self.candidate.proof
        found = {
            "tactic": _with_suggestions(proof.tactic, self.outcome.steps[-1]),
            "lemmas": tuple(map(_with_suggestions, proof.lemmas, self.helpers)),
        }
        better = proof.model_copy(update=found)
        return None if better == proof else replace(self.candidate, proof=better)


def _once(bench: Bench, batches: Sequence[Sequence[Candidate]]) -> list[list[Tried]]:
    def part(batch: Sequence[Candidate]) -> Part:
        placement = batch[0].placement
        axioms = (*placement.site.command.axioms, *placement.site.command.rests_on)
        return Part(
            place=placement.start, trials=tuple(each.trial(bench.seconds) for each in batch), axioms=axioms
        )

    outcomes = iter(bench.trials([part(batch) for batch in batches if batch]) if any(batches) else ())
    return [list(map(Tried, batch, next(outcomes))) if batch else [] for batch in batches]


def try_batches(bench: Bench, batches: Sequence[Sequence[Candidate]]) -> list[list[Tried]]:
    """Each hole's candidates as tried, in one job. If a search succeeded, a second tries what it found."""
    results = _once(bench, batches)
    again = _once(
        bench, [[found for each in tried if (found := each.with_suggestions())] for tried in results]
    )
    return [
        [*(each for each in better if not each.complaint(open_lemmas=True)), *tried]
        for tried, better in zip(results, again, strict=True)
    ]
