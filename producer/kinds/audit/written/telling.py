"""What the user is told of a written paper, beside the findings of its audit."""

from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.verdicts import Verdicts, named
from producer.kinds.audit.written.files import DRAFT, PAPER, PROOF
from worker.kinds.audit.paper.writing import WRITING, Manuscript
from worker.proof.state.scrutiny import AuditOutcome


def why_not(run: StoredRun, verdicts: Verdicts) -> list[str]:
    """Why a run that is done has no paper."""
    if run.state is not RunState.DONE or run.outcome == AuditOutcome.PASSED:
        return []
    if not verdicts.state.params.paper.text:
        return list(Manuscript.model_validate(verdicts.state.results.get(WRITING, {})).faults)
    reasons = [f"{each.title} is {each.word}." for each in verdicts.faulty]
    if verdicts.conditions:
        reasons.append(f"Its auditors could not confirm {named(verdicts.conditions)}.")
    return reasons


def told(run: StoredRun, verdicts: Verdicts) -> list[str]:
    """A headline, and the sentences that follow it."""
    if run.state is not RunState.DONE:
        return [
            "The paper is being audited."
            if verdicts.state.params.paper.text
            else "The paper is not written yet."
        ]
    if run.outcome == AuditOutcome.PASSED:
        return [f"The paper compiles and passed its audit. It is in {PAPER}: read it before you sign it."]
    rest = f"The draft that did not pass is in {DRAFT}."
    if not verdicts.state.params.paper.text:
        rest = f"No draft was fit for an audit. For another: producer retry {run.id}"
    return [f"There is no paper. The accepted text stands, in {PROOF}.", *why_not(run, verdicts), rest]
