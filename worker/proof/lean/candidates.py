"""A proposed proof for one hole: the trial that it becomes, and what Lean's reports say of it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from worker.proof.lean.bench import Bench
from worker.proof.lean.holes import Site
from worker.tools.lean.reports import Command, LeanOutcome, Note, Part, Trial, shown_name

SECONDS = 180  # For a model's proof. Lean's own limit on heartbeats usually ends a bad one far sooner.
MAX_COMPLAINT = 8_000  # Characters.

# These search for a proof each time that the file is built. What they found is written in their place.
_SEARCHES = re.compile(r"\b(?:exact|apply|try)\?")
_SUGGESTION = re.compile(r"Try (?:this|these):\s*(?:\[apply\] )?(.+?)(?:\s*\[apply\].*)?", re.DOTALL)


def quoted_notes(text: str, notes: Iterable[Note]) -> str:
    """Each of Lean's messages under the line of `text` that it is about."""
    lines = text.split("\n")

    def quoted(note: Note) -> str:
        line = lines[note.line - 1].strip() if 0 < note.line <= len(lines) else ""
        return f"At `{line}`, {note.severity}:\n{note.text}"

    return "\n\n".join(map(quoted, notes))[:MAX_COMPLAINT]


@dataclass(frozen=True)
class ProofCandidate:
    site: Site
    tactic: str
    lemmas: str = ""  # Declarations that go before the hole's own.
    seconds: int = SECONDS
    heartbeats: int | None = None

    @property
    def _lead(self) -> str:
        return self.lemmas and self.lemmas + "\n\n"

    @property
    def text(self) -> str:
        return self._lead + self.site.filled(self.tactic)

    @property
    def span(self) -> tuple[int, int]:
        """Where the tactic stands in `text`."""
        start = len(self._lead) + self.site.sorry.start
        return start, start + len(self.site.replacement(self.tactic))

    @property
    def searches(self) -> bool:
        return bool(_SEARCHES.search(self.tactic))

    def trial(self) -> Trial:
        """Its trial. One that succeeds spares those after it, unless something is still to be judged."""
        settles = None if self.lemmas or self.searches else self.span
        return Trial(text=self.text, seconds=self.seconds, heartbeats=self.heartbeats, settles=settles)


@dataclass(frozen=True)
class Tried:
    candidate: ProofCandidate
    outcome: LeanOutcome

    @property
    def helpers(self) -> Sequence[Command]:
        return self.outcome.commands[:-1]

    def open_site(self, helper: Command) -> Site | None:
        """The `sorry` of one of its lemmas, if that has one."""
        return Site.of(self.candidate.text, helper.start, helper, helper.holes[0]) if helper.holes else None

    @property
    def rests_on(self) -> set[str]:
        """The earlier declarations with a `sorry` that it uses, and that its command did not use before."""
        used = {name for command in self.outcome.commands[-1:] for name in command.rests_on}
        return used.difference(self.candidate.site.command.rests_on)

    def _faults(self, open_lemmas: bool, barred: Collection[str]) -> Iterator[str]:
        candidate, commands = self.candidate, self.outcome.commands
        if not commands:
            yield self.outcome.failure or "It was not tried."
        if any(command.errors for command in commands):
            notes = (note for command in commands for note in command.notes if note.severity != "warning")
            yield quoted_notes(candidate.text, notes)
        (start, stop), own, original = candidate.span, commands[-1], candidate.site.command
        if not len(candidate.lemmas) <= own.start <= start:
            yield "The proof must hold tactics only. Declarations go among the lemmas."
        if not all(helper.plain and helper.declared for helper in self.helpers):
            yield "Each lemma must be one `theorem` or `def`, with no attribute and no other command."
        if any(each.hidden_sorry for each in commands) or any(start <= s.start < stop for s in own.holes):
            yield "The proof rests on `sorry`." + " Make each open step a lemma." * open_lemmas
        if not open_lemmas and any(helper.holes for helper in self.helpers):
            yield "A lemma rests on `sorry`. Prove it too."
        for name in sorted({name for each in commands for name in each.axioms}.difference(original.axioms)):
            what = "a `sorry` in a library" if name == "sorryAx" else f"the axiom `{shown_name(name)}`"
            yield f"The proof rests on {what}, which is not allowed."
        for refused in (each for command in commands for each in command.refused):
            if refused.start < len(candidate.lemmas) or start <= refused.start < stop:
                yield f"The gate would refuse the proof on this version of Lean, for {refused.what}."
        for name in sorted(self.rests_on.intersection(barred)):
            yield f"The proof rests on `{shown_name(name)}`, which is false or has no proof. Do without it."
        if own.arity != original.arity:
            yield "The proof uses a variable of the section, which Lean would add to the statement."

    def complaint(self, *, open_lemmas: bool = False, barred: Collection[str] = ()) -> str | None:
        """Why it does not fill the hole. With `open_lemmas`, its lemmas may still have holes."""
        return next(self._faults(open_lemmas, barred), None)

    def with_suggestions(self) -> ProofCandidate | None:
        """The candidate with what its searches found in their place, if each found something."""
        if not self.candidate.searches or self.complaint(open_lemmas=True):
            return None
        notes = sorted(self.outcome.commands[-1].notes, key=lambda note: (note.line, note.column))
        found = [" ".join(said[1].split()) for note in notes if (said := _SUGGESTION.fullmatch(note.text))]
        if len(found) != len(_SEARCHES.findall(self.candidate.tactic)):
            return None
        return replace(self.candidate, tactic=_SEARCHES.sub(lambda _: found.pop(0), self.candidate.tactic))


@dataclass(frozen=True)
class CandidateBatch:
    """The candidates for one hole, and the text that lies between the last batch's place and theirs."""

    before: str
    candidates: Sequence[ProofCandidate]
    extra: Sequence[Trial] = ()  # Other things to ask of Lean there.

    def part(self) -> Part:
        commands = [each.site.command for each in self.candidates[:1]]
        axioms = tuple(name for command in commands for name in (*command.axioms, *command.rests_on))
        trials = (*self.extra, *(each.trial() for each in self.candidates))
        return Part(text=self.before, trials=trials, axioms=axioms)


def _once(bench: Bench, batches: Sequence[CandidateBatch]) -> list[tuple[list[Tried], Sequence[LeanOutcome]]]:
    outcomes = bench.trials([batch.part() for batch in batches])
    return [
        (list(map(Tried, batch.candidates, ends[len(batch.extra) :])), ends[: len(batch.extra)])
        for batch, ends in zip(batches, outcomes, strict=True)
    ]


def try_batches(
    bench: Bench, batches: Sequence[CandidateBatch]
) -> list[tuple[list[Tried], Sequence[LeanOutcome]]]:
    """For each batch its candidates as tried, and the outcomes of its `extra`.

    Takes one start of Lean, and a second if a search succeeded, to try what that found.
    """
    results = _once(bench, batches)
    again = [
        CandidateBatch(batch.before, [found for each in tried if (found := each.with_suggestions())])
        for batch, (tried, _) in zip(batches, results, strict=True)
    ]
    if any(batch.candidates for batch in again):
        for (tried, _), (better, _) in zip(results, _once(bench, again), strict=True):
            tried[:0] = better
    return results
