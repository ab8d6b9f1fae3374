"""Lean's own tactics, tried before any model is asked."""

from collections.abc import Collection, Iterator, Sequence

from worker.proof.lean.bench import Bench
from worker.proof.lean.candidates import Candidate, Tried, try_batches
from worker.proof.lean.placement import Placement
from worker.proof.lean.records import Proof
from worker.tools.lean.reports import Goal

# Each tactic gets a tenth of Lean's usual allowance of work, which does not depend on the machine's load.
HEARTBEATS = 20_000
SECONDS = 30  # For one that counts no heartbeats.
SEARCH_SECONDS = 120  # The first `exact?` in a running Lean also indexes the libraries.
INDUCTIONS = 2  # The variables that are tried.
MAX_DEFINITIONS = 20
MAX_LEMMAS = 8  # The nearest.

_PLAIN = ("rfl", "decide", "omega", "simp", "simp_all", "grind")
_OF_MATHLIB = ("norm_num", "ring", "linarith", "positivity", "nlinarith", "aesop")


def _unfolding(goal: Goal, intro: str, names: Sequence[str]) -> Iterator[str]:
    """Tactics that use these definitions and lemmas, at once or after an induction."""
    using = f" [{', '.join(names)}]" if names else ""
    closers = [f"simp_all{using}", f"grind{using}", f"simp_all{using} <;> omega"]
    yield from (intro + closer for closer in closers)
    for name in goal.inductive_variables[:INDUCTIONS]:
        yield from (f"{intro}induction {name} <;> {closer}" for closer in closers)
    for name in goal.definitions[:INDUCTIONS]:
        yield f"{intro}fun_induction {name} <;> grind{using}"


def _tactics(goal: Goal, lemmas: Sequence[str], mathlib: bool) -> Iterator[str]:
    """The tactics to try on a goal, the cheapest and the most readable first."""
    intro = f"intro {' '.join(goal.intros)}\n" if goal.intros else ""
    definitions = goal.definitions[:MAX_DEFINITIONS]
    yield from _PLAIN
    yield f"{intro}omega"
    yield from (intro + tactic for tactic in _OF_MATHLIB if mathlib)
    yield from _unfolding(goal, intro, definitions)
    if lemmas:
        yield from _unfolding(goal, intro, (*definitions, *lemmas[-MAX_LEMMAS:]))


def candidates(placement: Placement, libraries: Sequence[str], lemmas: Sequence[str] = ()) -> list[Candidate]:
    """Automation's candidates. `lemmas` name those that a model has stated before the goal."""
    if (site := placement.site).counterexample:
        return []
    allowance = site.command.heartbeats + HEARTBEATS
    tactics = dict.fromkeys(_tactics(site.sorry.goals[0], lemmas, "Mathlib" in libraries))
    return [
        *(Candidate(placement, Proof(tactic=each), SECONDS, allowance, by_model=False) for each in tactics),
        # Last, since it may rest on a theorem of the file that is itself still open.
        Candidate(placement, Proof(tactic="exact?"), SEARCH_SECONDS, allowance + HEARTBEATS, by_model=False),
    ]


def _best(tried: Sequence[Tried], barred: Collection[str]) -> Proof | None:
    fitting = (each.proof for each in tried if not each.complaint(barred=barred))
    return min(fitting, key=lambda each: bool(each.rests_on), default=None)


def automate(
    bench: Bench, batches: Sequence[Sequence[Candidate]], barred: Collection[str] = ()
) -> list[Proof | None]:
    """For each batch, the first of its tactics that fills the hole, and uses none of the `barred` lemmas.

    One that rests on an open lemma is taken only if there is no other.
    """
    return [_best(tried, barred) for tried in try_batches(bench, batches)]
