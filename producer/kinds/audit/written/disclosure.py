"""A written paper's statement of AI use. Code draws it from the ledger and from what the runs stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from models.plural import counted
from models.store import accounts
from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.verdicts import Verdicts
from producer.text.terminal import SIMULATED
from worker.kinds.search.evidence import MAX_LISTED, result_of
from worker.kinds.search.state import SearchState
from worker.proof.printing.latex import escaped
from worker.proof.state.citations import outside_results
from worker.proof.state.records import Panel, Source

Calls = tuple[tuple[str, str, int], ...]

_SOURCES = {
    Source.STANDARD: "Taken as standard, on the models' memory alone",
    Source.REFERENCE: "Confirmed by models that had the supplied documents",
    Source.LITERATURE: "Compared by a model with the cited version on arXiv",
    Source.UNVERIFIED: "Assumed, since nobody could confirm it",
    Source.ASSUMED: "Assumed at the user's request, and not checked",
}


def calls_of(run: StoredRun) -> Calls:
    """The run's calls by role and model. A model has the name by which its provider was asked."""
    with run.database.read() as tx:
        totals = accounts.totals_by(tx, run.id, ["role", "model"])
    names = {alias: model.name for alias, model in run.spec.models.items() if not model.simulated}
    return tuple(
        (str(role), names.get(str(alias), str(alias)), sums.calls)
        for (role, alias), sums in totals.items()
        if sums.calls
    )


def on_search(state: SearchState, panel: Panel) -> Iterator[str]:
    """Sentences on how the accepted text was found and checked."""
    text, result = panel.candidate, result_of(state)
    if text.text == state.params.draft:
        yield "The argument was supplied by the user."
    else:
        yield (
            "Language models found the argument"
            + ", given a draft by the user" * bool(state.params.draft)
            + "."
        )
    if hints := state.params.hints:
        yield f"The user gave them {counted(len(hints), 'hint')}."
    if older := state.params.inheritance:
        yield f"They built on the run {older.run}, whose calls are not counted below."
    yield f"It passed a panel of {counted(len(panel.audits), 'auditor')}, all of them models."
    if len(state.panels) > 1:
        yield f"The search held {len(state.panels):,} panels on complete texts."
    if not set(text.authors).isdisjoint(audit.model for audit in panel.audits):
        yield "Its author and an auditor were the same model, and may share a blind spot."
    if text.computations:
        yield "The programs were run, and the output that is printed here is theirs."
    for source, words in _SOURCES.items():
        if names := [each.name for each in outside_results(panel) if each.source is source]:
            yield f"{words}: {'; '.join(names)}."
    yield from result.not_checked[:MAX_LISTED]
    if (more := len(result.not_checked) - MAX_LISTED) > 0:
        yield f"The search left out {counted(more, 'further check')}."
    if state.lean and state.lean.checked:
        yield "Lean's kernel checked a formal statement of the result, but not the text of this paper."
    else:
        yield "No proof assistant has checked it."


def _on_audit(verdicts: Verdicts) -> Iterator[str]:
    yield (
        f"A model wrote this paper from that argument. Models then audited all of it but this statement, in "
        f"{counted(len(verdicts.parts), 'part')}, and compared its main theorem with the search's result."
    )
    if waived := verdicts.set_aside:
        yield f"It passed only after the user had set aside {counted(len(waived), 'objection')}."
    if slips := [each for each in verdicts.slips if not each.gap.serious]:
        yield f"They listed {counted(len(slips), 'minor gap')}, left uncorrected here."
    yield "Models can be wrong together. No check by a person is on record, and novelty was not assessed."


def _counted(what: str, run: str, calls: Calls) -> str:
    roles = defaultdict(list)
    for role, model, number in calls:
        roles[model].append(f"{role} {number:,}")
    models = "; ".join(f"{model} ({', '.join(each)})" for model, each in roles.items())
    return f"{what} (run {run}) made {counted(sum(each[2] for each in calls), 'call')}: {models}."


def _section(heading: str, paragraphs: Sequence[str]) -> str:
    return "\n\n".join(("", rf"\section*{{{heading}}}", *map(escaped, paragraphs))) + "\n"


def statement(run: StoredRun, verdicts: Verdicts) -> str:
    """The statement as a section of LaTeX."""
    searched, commission = verdicts.layout.searched, verdicts.state.params.commission
    assert searched and commission
    said = [f"{SIMULATED}."] * run.simulated + [
        "\n".join(searched.statement),
        "\n".join(_on_audit(verdicts)),
        "The work was run by proofmill, whose ledger has these calls by model and role.\n"
        + _counted("The search", commission.search, searched.calls)
        + "\n"
        + _counted("The writing and its audit", run.id, calls_of(run)),
    ]
    return _section("Statement of AI use", said)


NOT_PASSED = _section("Not accepted", ["A model wrote this draft, and it has not passed its audit."])
