"""A search's folder: final.md, routes/, counterexamples/, audits/, computations/ and lean/."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent

from models.store.stored_run import StoredRun
from producer.kinds.search.stored import draft_changes, state_of
from producer.text.terminal import SIMULATED, plain
from worker.kinds.search.accounts import (
    audit_account,
    banked_account,
    certificate_account,
    execution_account,
    gap_account,
    heading_of,
    hunt_account,
    outside_account,
    round_account,
)
from worker.kinds.search.evidence import (
    Literature,
    PartialResult,
    partial_sentence,
    result_of,
    statement_certificate,
)
from worker.kinds.search.known import paper_account
from worker.kinds.search.records import RouteRound
from worker.kinds.search.state import Route, SearchState
from worker.proof.markdown import bullets, fenced, paragraphs, titled
from worker.proof.posed import statement_in
from worker.proof.roles.prompting import numbered
from worker.proof.state.bank import proved
from worker.proof.state.records import Candidate, Computation, Examination, Panel

FOLDERS = ("routes", "counterexamples", "audits")
# How each kind of file carries a label.
COMMENTS = {".md": "> **{}**", ".py": "# {}", ".lean": "-- {}", ".diff": "# {}", ".txt": "{}"}
WARNING = "# Written by a model. Read it before you run it outside a sandbox."

Files = Iterator[tuple[str, str]]


def _statement(state: SearchState) -> str:
    if (checked := state.statement) is None:
        return ""
    if checked.fault:
        return f"It could not be checked: {checked.fault}."
    return paragraphs(
        f"A model found it {checked.soundness}, and read it as follows. Only your own text counts.",
        checked.restatement,
        checked.readings,
    )


def _route_ledger(state: SearchState) -> str:
    return bullets(
        paragraphs(f"Route {route.name} ({route.family.name}): {route.status}.", route.gap)
        for route in state.routes.values()
    )


def _audit_file(title: str, text: Candidate, *accounts: str) -> str:
    return paragraphs(f"# {title}", *accounts, "## Text", fenced(numbered(text.text)))


def _panel_file(title: str, panel: Panel) -> str:
    seats = (titled(f"## Seat {seat}", audit_account(each)) for seat, each in enumerate(panel.audits, 1))
    sources = bullets(outside_account(each) for each in panel.outside or () if each.checked)
    return _audit_file(title, panel.candidate, *seats, titled("## Checks at the source", sources))


def _outputs(computations: Sequence[Computation]) -> str:
    runs = (f"### {each.name}\n\n{fenced(each.run.output)}" for each in computations if each.run)
    return titled("## Output of its computations", paragraphs(*runs))


def _partial(verdict: str, partial: PartialResult) -> str:
    return paragraphs(
        f"## Partial result ({partial.verdict})",
        verdict,
        titled("Outside results that it uses:", bullets(map(outside_account, partial.outside_results))),
        titled("Objections, by the lines in audits/:", bullets(map(gap_account, partial.objections))),
        partial.text,
        _outputs(partial.computations),
    )


def _other_lemmas(state: SearchState) -> str:
    """The audited lemmas that the partial result has not shown."""
    held = state.partial.candidate.lemmas if state.partial else ()
    shown = {state.repeats.get(lemma.id, lemma.id) for lemma in held}
    lemmas = [lemma for name, lemma in state.distinct.items() if name not in shown]
    parts = dict.fromkeys(part for lemma in lemmas for part in (*lemma.setting, proved(lemma)))
    return titled(f"## {'Other lemmas' if held else 'Lemmas'} that passed one audit", paragraphs(*parts))


def _literature(found: Literature) -> str:
    queries = "\n".join(found.queries)
    return paragraphs(
        "## Is it known?",
        found.summary,
        bullets(map(paper_account, found.papers)),
        titled("The queries:", queries and fenced(queries)),
        titled("What gave no answer:", bullets(found.down)),
    )


def _final(run: StoredRun, state: SearchState) -> str:
    result, winner, certificate = result_of(state), state.winner, statement_certificate(state)
    title = result.outcome.capitalize() if winner or run.state == "done" else f"No result yet ({run.state})"
    body = []
    if panel := state.accepted:
        heading = panel.candidate.claim.capitalize() + ", given the results above" * (not winner)
        changes = draft_changes(state)
        body = [
            titled(f"## {heading}", panel.candidate.text),
            _outputs(result.computations),
            titled("## What changed in your draft", changes and fenced(changes, "diff")),
        ]
    if state.partial and result.partial:
        body = [_partial(partial_sentence(state, state.partial), result.partial)]
    if not winner:
        write_up = state.write_up.text if state.write_up else ""
        body += [
            titled("## Account, written by a model and not audited", write_up),
            _other_lemmas(state),
            titled("## Routes and their gaps", _route_ledger(state)),
        ]
    lean = result.lean.statement if result.lean else None
    return paragraphs(
        f"# {title}",
        bullets(result.evidence_statement),
        titled("Outside results that it uses:", bullets(map(outside_account, result.outside_results))),
        titled("## Problem", indent(statement_in(state.params.problem).strip(), "> ", lambda line: True)),
        *body,
        titled("## Counterexample to the statement", certificate_account(certificate) if certificate else ""),
        _literature(result.literature) if result.literature else "",
        titled("## Lean statement", lean and fenced(lean, "lean")),
        titled("## Statement check", _statement(state)),
    )


def _round(state: SearchState, played: RouteRound) -> str:
    given, examined = played.assignment, played.examination
    unaudited = played.work.argument if played.work else ""
    return paragraphs(
        f"## {heading_of(played)}",
        round_account(state, played),
        titled("Breaches of the output contract:", bullets(played.breaches)),
        titled("### Passed on", paragraphs(given.mechanism, given.note, ", ".join(given.shared))),
        titled("### Plan", played.plan),
        titled("### Experiments", paragraphs(*map(execution_account, played.experiments))),
        titled("### Text", examined.written.text if examined else unaudited),
        titled("### Answers to earlier objections", played.work.answers if played.work else ""),
    )


def _route(state: SearchState, route: Route) -> str:
    opening = route.rounds[0].assignment.family
    return paragraphs(
        f"# Route {route.name}: {route.family.name} ({route.status})",
        f"Assigned: {opening.name}. {opening.idea}",
        *(_round(state, played) for played in route.drafts),
    )


def _overview(state: SearchState) -> str:
    once = (each for name, each in state.bank.items() if name not in state.repeats)
    lemmas = (f"[{each.standing}] {banked_account(state, each.lemma)}" for each in once)
    reviews = (f"After round {each.round}: {each.summary or each.fault}" for each in state.reviews)
    return paragraphs(
        "# Route ledger",
        _route_ledger(state),
        titled("## The manager's reviews", bullets(reviews)),
        titled("## Lemma bank", bullets(lemmas)),
    )


def _examined(examined: Examination) -> Files:
    text = examined.written
    name = f"{text.route}-round-{text.round}" if text.route else "carried"
    name += f"-repair-{text.turn}" if text.turn else ""
    if examined.audit:
        yield f"audits/{name}.md", _audit_file(f"Audit: {name}", text, audit_account(examined.audit))
    if hunt := examined.hunt:
        certificates = (titled("## Certificate", certificate_account(each)) for each in hunt.certificates)
        experiments = titled("## Experiments", paragraphs(*map(execution_account, hunt.experiments)))
        account = paragraphs(f"# Hunt: {name}", hunt_account(hunt), *certificates, experiments)
        yield f"counterexamples/{name}.md", account
        for number, certificate in enumerate(hunt.certificates, 1):
            if program := certificate.execution.code:
                yield f"counterexamples/{name}-{number}.py", f"{WARNING}\n{program}"


def _computations(computations: Sequence[Computation]) -> Files:
    for number, each in enumerate(computations, 1):
        name = json.dumps(each.name, ensure_ascii=False)  # A line break of any kind would end the comment.
        yield f"computations/{number}.py", f"{WARNING}\n# {name}\n{each.program}"
        yield f"computations/{number}.txt", each.run.output if each.run else ""


def _files(run: StoredRun, state: SearchState) -> Files:
    yield "final.md", _final(run, state)
    result = result_of(state)
    yield from _computations((result.partial or result).computations)
    if changes := draft_changes(state):
        yield "draft.diff", changes
    yield "routes/overview.md", _overview(state)
    for route in state.routes.values():
        yield f"routes/{route.name}.md", _route(state, route)
    for examined in state.examinations:
        yield from _examined(examined)
    for number, panel in enumerate(state.panels, 1):
        title = f"Final audit {number}: {'passed' if panel.passed else 'not passed'}"
        yield f"audits/final-{number}.md", _panel_file(title, panel)
    for number, panel in enumerate(state.partials, 1):
        yield f"audits/partial-{number}.md", _panel_file(partial_sentence(state, panel), panel)
    if rechecks := bullets(gap_account(each.gap) for each in state.rechecks or ()):
        title = "# Earlier counterexamples, against later texts"
        yield "counterexamples/rechecks.md", titled(title, rechecks)
    if lean := state.lean:
        sources = {"lean/Challenge.lean": lean.statement, "lean/Solution.lean": lean.solution}
        yield from ((name, source) for name, source in sources.items() if source)


def write(run: StoredRun, folder: Path) -> None:
    for name in FOLDERS:
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, text in _files(run, state_of(run)):
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        label = COMMENTS[path.suffix].format(SIMULATED) if run.simulated else ""
        path.write_text(plain(paragraphs(label, text)) + "\n", encoding="utf-8", errors="replace")
