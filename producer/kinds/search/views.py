"""A search in the terminal: its route board, its milestones and its closing words."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from models.billing.money import exact
from models.jobs import JobSummary
from models.plural import counted
from models.store import caps
from models.store.stored_run import StoredRun
from producer.kinds.search.stored import state_of
from producer.text.terminal import one_line, plain
from worker.kinds.search.accounts import heading_of, round_name, verdict_of
from worker.kinds.search.evidence import Outcome, PartialVerdict, SearchResult, result_of
from worker.kinds.search.known import summary
from worker.kinds.search.records import (
    FREE_ROUTE,
    Assignment,
    Family,
    Move,
    RouteRound,
    Soundness,
    StatementCheck,
)
from worker.kinds.search.state import LaneKind, RouteStatus, SearchState, route_key
from worker.proof.roles.cast import Role
from worker.proof.state.bank import LemmaStanding, answer_of, bank
from worker.proof.state.records import ANSWER, STATEMENT, Claim, Panel

_COLOURS = {
    "proved": "bold green",
    "disproved": "bold magenta",
    "unresolved": "bold yellow",
    "candidate": "green",
    "refuted": "red",
    "blocked": "red",
    "gap": "yellow",
    "conditional": "yellow",
    "panel failed": "yellow",
    "retired": "dim",
    "closed": "dim",
}
_STAGES = {
    Role.HUNTER: "hunt",
    Role.AUDITOR: "audit",
    Role.CHECKER: "check",
    Role.FINAL_AUDITOR: "final audit",
}
_ACTIVITIES = {
    LaneKind.STATEMENT: "checking the statement",
    LaneKind.CARRIED: "checking the carried lemmas",
    LaneKind.LITERATURE: "looking at the literature",
    LaneKind.PARTIAL: "final audit of a partial result",
    LaneKind.RECHECK: "checking earlier counterexamples",
    LaneKind.PANEL: "final audit",
    LaneKind.MANAGER: "the manager is reviewing",
    LaneKind.WRITE_UP: "writing up",
    LaneKind.LEAN: "formalising in Lean",
}


def _coloured(word: str) -> Text:
    return Text(word, style=_COLOURS.get(word, ""))


def stage(jobs: list[JobSummary]) -> str:
    """The stages that these jobs are in. An explorer's jobs are named after them, as in `review-1`."""
    stages = (_STAGES.get(Role(job.role)) or job.key.split("/")[0].split("-")[0] for job in jobs)
    return "+".join(sorted(set(stages)))


def under_way(run: StoredRun) -> list[Assignment]:
    briefs = (brief for key, brief in run.open_lanes().items() if key.startswith(LaneKind.ROUTE))
    return [Assignment.model_validate(brief["assignment"]) for brief in briefs]


def families_of(state: SearchState, begun: list[Assignment]) -> dict[str, Family]:
    """Each route's family, in the order of the routes' names."""
    families = {each.route: each.family for each in begun}
    families |= {name: route.family for name, route in state.routes.items()}
    return dict(sorted(families.items(), key=lambda named: (len(named[0]), named[0])))


def heading(state: SearchState, jobs: list[JobSummary]) -> Text:
    parts = []
    if state.round:
        rounds = "(auto)" if state.params.rounds is None else f"of {max(state.params.rounds, state.round)}"
        parts = [f"Round {state.round} {rounds}", counted(len(state.distinct), "audited lemma")]
    elif route_key(0, FREE_ROUTE) in state.stamps:
        parts = ["Your draft" if state.params.draft else round_name(0)]
    parts += dict.fromkeys(filter(None, (_ACTIVITIES.get(LaneKind(job.lane.split("/")[0])) for job in jobs)))
    return Text(" · ".join(parts))


def board(run: StoredRun) -> RenderableType:
    state, jobs = state_of(run), run.unfinished_jobs()
    families = families_of(state, under_way(run))
    table = Table(box=None, pad_edge=False, expand=True, header_style="dim")
    for title, width in (("Route", 5), ("Family", 17), ("Stage", 11), ("Verdict", 12)):
        table.add_column(title, width=width, no_wrap=True)
    table.add_column("Open gap", ratio=1, no_wrap=True)
    for name in families:
        route = state.routes.get(name)
        status = route.status if route else RouteStatus.ACTIVE
        resting = "done" if status in (RouteStatus.ACTIVE, RouteStatus.SUCCEEDED) else status.value
        table.add_row(
            name,
            Text(one_line(families[name].name)),
            _coloured(stage([job for job in jobs if job.route == name]) or resting),
            _coloured(verdict_of(state, route.last) if route else ""),
            Text(one_line(route.gap) if route else ""),
        )
    return Group(heading(state, jobs), *([table] if families else []))


def advice(checked: StatementCheck | None) -> list[str]:
    """Names the command that suits the problem better, if there is one."""
    better = (
        "This problem asks for a best score, and a search stops at its first result. "
        "`producer optimize PROBLEM` keeps improving an object, and verifies it exactly."
    )
    return [better] if checked and checked.wants_best else []


def _statement_events(checked: StatementCheck) -> Iterator[str]:
    if checked.fault:
        yield f"The statement could not be checked: {checked.fault}."
    else:
        yield f"Statement {checked.soundness}, restated: {checked.restatement}"
        if checked.soundness is not Soundness.CLEAR:
            yield f"Readings: {checked.readings}"
    yield from advice(checked)
    for dead in checked.dead_routes:
        fate = {True: "is still dead", False: "is open again", None: "could not be checked again"}
        yield f"Earlier route {dead.route} ({dead.family.name}) {fate[dead.still_dead]}."


def _round_events(state: SearchState, played: RouteRound) -> Iterator[str]:
    given = played.assignment
    who = f"{heading_of(played)}, route {given.route}"
    who = who.replace(round_name(0), "Your draft") if state.params.draft else who
    if given.origin and not given.turn:
        yield f"{who}: {'new, since ' if given.move is Move.START else ''}{given.origin}."
    if given.shared and not given.turn:
        yield f"{who}: was given {', '.join(given.shared)}."
    # Without the panels and the rounds that may end later, so that the line never changes.
    known = tuple(each for each in state.drafts if each.assignment.round < given.round or each is played)
    verdict = verdict_of(replace(state, drafts=known, panels=(), partials=(), rechecks=()), played)
    examined = played.examination
    fault = played.fault or (examined and examined.audit and examined.audit.fault)
    fault = None if verdict == "gave up" else fault
    targets = {each.target for each in examined.standing} if examined else set()
    if verdict == "refuted" and ANSWER in targets:
        verdict = "its answer is refuted"
    elif verdict == "refuted" and STATEMENT not in targets:
        verdict = "a step is refuted"
    yield f"{who} ({given.family.name}): {verdict}{f', as {fault}' if fault else ''}."


def _panel_event(number: int, panel: Panel) -> str:
    passes = f"{panel.passes} of {len(panel.audits)}"
    faults = "".join(dict.fromkeys(f"; {audit.fault}" for audit in panel.audits if audit.fault))
    if panel.candidate.claim is Claim.PARTIAL:
        return (
            f"Final audit of the partial result {panel.candidate.lemmas[-1].id}: {passes} passed it{faults}."
        )
    line = f"Final audit {number}: {passes} passed the {panel.candidate.claim}{faults}."
    answer = panel.passed and answer_of(panel.candidate)
    return f"{line} Its answer: {answer}" if answer else line


def events(run: StoredRun) -> list[str]:
    state = state_of(run)
    lines = list(_statement_events(state.statement)) if state.statement else []
    if state.carried:
        standings = [each.standing for each in bank([state.carried], []).values()]
        lines.append(
            f"Carried over: {standings.count(LemmaStanding.AUDITED)} of {counted(len(standings), 'lemma')}."
        )
    if state.known:
        lines.append(summary(state.known))
    for number in range(state.round + 1):
        for turn in range(state.params.repairs + 1):
            for played in state.drafts:
                if (played.assignment.round, played.assignment.turn) == (number, turn):
                    lines += _round_events(state, played)
            for count, panel in enumerate(state.panels, 1):
                if (panel.candidate.round or 0, panel.candidate.turn) == (number, turn):
                    lines.append(_panel_event(count, panel))
        for review in (each for each in state.reviews if each.round == number):
            lines.append(f"Manager, after round {number}: {review.summary or review.fault}")
        lines += (_panel_event(0, panel) for panel in state.partials if panel.candidate.round == number)
    fallen = (LemmaStanding.REFUTED, LemmaStanding.REVOKED)
    lines += (
        f"Lemma {name} is {each.standing}." for name, each in state.bank.items() if each.standing in fallen
    )
    return [one_line(line, 600) for line in lines]


def _for_approval(checked: StatementCheck) -> RenderableType:
    if checked.fault:
        return Text(f"The statement could not be checked: {one_line(checked.fault)}.")
    title = Text(f"The problem as the model reads it ({checked.soundness})", style="bold")
    return Group(title, Text(plain(f"\n{checked.restatement}\n\n{checked.readings}\n")))


def next_step(run: StoredRun, state: SearchState, result: SearchResult) -> str:
    retry = f"`producer retry {run.id}`, with more --budget if it ran out"
    if state.docket.contradictory:
        return "The auditors are wrong about one of the two. Try each with `producer audit` and other models."
    if state.answered:
        return "To check what it assumes: `producer audit PAPER`"
    if result.conditional:
        return f"To supply their source: `producer resume {run.id} --reference FILE`"
    unfinished = any(audit.fault for panel in state.panels if not panel.rejected for audit in panel.audits)
    if unfinished or (result.partial and result.partial.verdict is PartialVerdict.UNFINISHED):
        return f"To finish the final audit: {retry}; or `producer resume {run.id} --role final-auditor=MODEL`"
    if any(each.unfinished for each in result.in_the_way):
        return f"To finish the checks: {retry}"
    if state.params.baseline:
        return "For a full search, submit the problem again without --baseline."
    more = f"--rounds {state.round + 1}"
    if not state.affords_round(run.funds, run.spent):
        with run.database.read() as tx:
            more += f" --budget {exact(caps.larger(tx, run.row))}"
    return f"To go on: `producer resume {run.id} {more}`. With --hint you can add an idea."


def closing(run: StoredRun) -> RenderableType:
    state = state_of(run)
    if state.params.awaits_approval and state.statement:
        return _for_approval(state.statement)
    if run.state != "done":
        return Text("No result yet.")
    result = result_of(state)
    lines = list(result.evidence_statement)
    lines += (f"Outside result ({each.source}): {each.name}" for each in result.outside_results)
    if partial := result.partial:
        lines.append(f"Lemma {partial.lemma} ({partial.verdict}): {partial.statement}")
    lines += [result.literature.summary] if result.literature else []
    if result.outcome is Outcome.UNRESOLVED:
        lines += [f"The search stopped because {run.reason}."] if run.reason else []
        lines.append(next_step(run, state, result))
    if run.outcome != result.outcome:
        lines.append(f"An earlier release stored this run as {run.outcome}. `producer retry` corrects that.")
    lines += advice(state.statement)
    outcome = Text(result.outcome.upper(), style=_COLOURS[result.outcome])
    return Group(outcome, *(Text(one_line(line, 600)) for line in lines))
