"""Checks a model's proof that a goal is false. The goal's negation is Lean's own, and never the model's."""

from collections.abc import Sequence

from worker.proof.lean.bench import Bench
from worker.proof.lean.candidates import unsound
from worker.proof.lean.drafts import REFUTATION
from worker.proof.lean.messages import said
from worker.proof.lean.placement import Placement, whole
from worker.tools.lean.reports import CLAIM, CLAIM_MARK, Part, Step, Trial
from worker.tools.lean.verdict import FilledFile

_REFUTED = "hole_refuted"
# A definition, since Lean would give a theorem the section's hypotheses.
_STATEMENT = f"def {_REFUTED} : ¬ {CLAIM} := by\n  "
_CLOSING = f"{_STATEMENT}delta {CLAIM}\n  exact @{REFUTATION}\n"


def _marked(placement: Placement) -> str:
    text, stop = placement.site.text, placement.site.sorry.stop
    return text[:stop] + CLAIM_MARK + text[stop:]


def complaint(bench: Bench, placement: Placement, lemmas: Sequence[str]) -> str | None:
    """Why the workbench finds that these declarations do not refute the goal."""
    own = (*map(whole, lemmas), Step(text=_CLOSING))
    steps = (*placement.approach({}), Step(text=_marked(placement)), *own)
    ((outcome,),) = bench.trials(
        [Part(place=placement.start, trials=(Trial(steps=steps, seconds=bench.seconds),))]
    )
    if not outcome.steps or any(each.errors for step in outcome.steps for each in step):
        return said(steps, outcome)
    commands = [each for step in outcome.steps[-len(own) :] for each in step]
    if any(each.holes or each.hidden_sorry or each.rests_on for each in commands):
        return "A refutation may rest on no `sorry`, also not on one in the file."
    return next(
        (fault for pair in zip(own, outcome.steps[-len(own) :], strict=True) for fault in unsound(*pair)),
        None,
    )


def objection(bench: Bench, placement: Placement, lemmas: Sequence[str]) -> str | None:
    """Why the gate does not accept the refutation of a hole of the user's own."""
    before = f"{placement.source[: placement.place]}{_marked(placement)}\n\n"
    request = FilledFile(
        original=f"{before}{_STATEMENT}sorry\n",
        filled=before + "\n\n".join((*lemmas, _CLOSING)),
        setup=bench.setup,
        module=bench.file.module,
    )
    verdict = bench.gate(request)
    last = verdict.declarations[-1] if verdict.declarations else None
    if last is None or not last.name.endswith(_REFUTED):
        return verdict.complaint
    return last.flaw and f"The refutation {last.flaw}."
