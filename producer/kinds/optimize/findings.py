"""An optimization at this moment, its open round included, for the terminal, JSON and the page alike."""

import json
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property

from models.billing.money import dollars, exact, from_pico
from models.frozen import Json
from models.jobs import Finished
from models.plural import counted
from models.store import caps, lanes
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from worker.kinds.optimize.planner import OptimizePlanner
from worker.kinds.optimize.records import DraftedVerifier, Outcome, Stage, Standing, Turn
from worker.kinds.optimize.replies import idea_in, program_in
from worker.kinds.optimize.state import OptimizeState, own_stage
from worker.proof.replies.sections import fingerprint
from worker.tools.optimize.keeping import Keep
from worker.tools.optimize.records import Improvement, Score
from worker.tools.optimize.scoring import BEST, READER, VERIFIER

PROGRAM = "best.py"
VERIFY = f"python3 {READER} {VERIFIER} {BEST}"
SHOWN_DIGITS = 16


def shown(score: Score | None) -> str:
    """A score that fits a line. One that had to be cut says so, and is never rounded away from zero."""
    if score is None or len(score) <= SHOWN_DIGITS + 4:
        return score or ""
    value = Fraction(score)
    cut = Context(SHOWN_DIGITS, "ROUND_DOWN").divide(Decimal(value.numerator), Decimal(value.denominator))
    digits, mark, exponent = str(cut).partition("E")
    return f"{digits}…{mark.lower()}{exponent}"


def draft_name(drafted: DraftedVerifier) -> str:
    return f"draft-{fingerprint(drafted.source)[:6]}.py"


def origin(found: Improvement) -> str:
    if found.program is None:
        return "the object of --start"
    return f"{'a rerun of ' * found.rerun}program {found.program}, with seed {found.seed}"


def _open_stages(run: StoredRun, planner: OptimizePlanner) -> list[Stage]:
    with run.database.read() as tx:
        opened = lanes.load(tx, lanes.open_ids(tx, run.id, idle_only=False))
    return [
        planner.stage(
            json.loads(lane.brief),
            {job.key: Finished.model_validate(json.loads(job.ending)) for job in jobs if job.ending},
        ).so_far
        for lane, jobs in opened
        if own_stage(planner.params, lane.key)
    ]


@dataclass(frozen=True)
class ProgramReport:
    turn: Turn
    standing: Standing

    @property
    def idea(self) -> str:
        return idea_in(self.turn.reply)

    @property
    def code(self) -> str | None:
        return program_in(self.turn.reply)

    @property
    def fault(self) -> str | None:
        """Why its first run has no score."""
        attempt = self.turn.attempt
        if attempt is None or attempt.fault is None:
            return self.turn.fault
        crash = attempt.stderr.strip().rpartition("\n")[2] if attempt.exit_code else ""
        stopped = attempt.limit and f"it was stopped at its {attempt.limit} limit"
        return "; ".join(filter(None, (attempt.fault, stopped, crash)))

    def fields(self) -> Json:
        standing = self.standing.model_dump(include={"name", "score", "runs", "improvements"})
        return standing | {"round": self.turn.round, "idea": self.idea, "fault": self.fault}


@dataclass(frozen=True)
class OptimizeFindings:
    run: StoredRun
    state: OptimizeState
    best: Improvement | None

    @classmethod
    def of(cls, run: StoredRun) -> "OptimizeFindings":
        planner = OptimizePlanner(run.spec)
        state = OptimizeState.of(planner.params, run.results())
        state = replace(state, stages=[*state.stages, *_open_stages(run, planner)])
        with run.database.read() as tx:
            return cls(run, state, Keep(tx, run.id, planner.params.version).best())

    @property
    def awaited(self) -> DraftedVerifier | None:
        """The draft that the user has yet to approve."""
        drafted = self.state.drafted
        return drafted if drafted and drafted.source and self.state.params.verifier is None else None

    @cached_property
    def programs(self) -> list[ProgramReport]:
        standings = {each.name: each for each in self.state.standings}
        turns = (turn for turn in self.state.turns if turn.reply or not self.state.stages[-1].unpaid)
        return [ProgramReport(turn, standings.get(turn.name, Standing(name=turn.name))) for turn in turns]

    @property
    def runs(self) -> int:
        return sum(each.runs for each in self.state.standings)

    @property
    def succeeded(self) -> bool:
        wanted = Outcome.FOUND if self.state.params.target is None else Outcome.REACHED
        return self.state.outcome is wanted

    def seconds(self, found: Improvement) -> float:
        """Since the search began."""
        return max(0, found.at - (self.state.opened.at if self.state.opened else found.at))

    @property
    def headline(self) -> str:
        if self.state.params.verifier is None:
            return "A drafted verifier awaits your approval" if self.awaited else "No verifier yet"
        if self.best is None:
            return "No valid object" + " yet" * (self.run.state is not RunState.DONE)
        return (
            f"{'Lowest' if self.state.params.minimize else 'Highest'} score found: {shown(self.best.score)}"
        )

    def summary(self) -> list[str]:
        state, params, best, lines = self.state, self.state.params, self.best, []
        if best and best.program and best.score != state.start:
            lines.append(f"It came from {origin(best)}, after {dollars(from_pico(best.spent))}.")
        if state.start is not None:
            verb = "began at" if best and best.score != state.start else "has not improved on its start,"
            lines.append(f"The search {verb} {shown(state.start)}.")
        if params.target is not None and params.verifier:
            reached = params.reached(best.score if best else None)
            lines.append(f"The target of {shown(params.target)} is {'' if reached else 'not '}reached.")
        if written := sum(each.turn.attempt is not None for each in self.programs):
            rounds = counted(state.round, "round")
            lines.append(f"In {rounds}, {counted(written, 'program')} had {counted(self.runs, 'run')}.")
        if best and best.inexact:
            lines.append("The verifier returned a float, so the score is only as exact as its arithmetic.")
        if state.opened and state.opened.dropped:
            lines.append(f"This verifier rejects the best object of the one before: {state.opened.dropped}.")
        return lines

    def next_step(self) -> str | None:
        """How a run that is done can go on."""
        state, resume = self.state, f"producer resume {self.run.id}"
        if self.run.state is not RunState.DONE:
            return None
        if state.outcome is Outcome.REACHED:
            return f"{resume} --target SCORE"
        if any(stage.unpaid for stage in state.stages):
            with self.run.database.read() as tx:
                return f"{resume} --budget {exact(caps.larger(tx, self.run.row))}"
        return f"{resume} --rounds {state.round + 1}"

    def improvement_fields(self, found: Improvement) -> Json:
        facts = found.model_dump(include={"score", "inexact", "program", "seed", "rerun", "job"})
        return facts | {"usd": exact(from_pico(found.spent)), "seconds": round(self.seconds(found), 1)}

    def fields(self) -> Json:
        state, params, draft = self.state, self.state.params, self.awaited
        return {
            "best": self.best and self.improvement_fields(self.best) | {"file": BEST, "verify": VERIFY},
            "minimize": params.minimize,
            "start": state.start,
            "target": params.target,
            "rounds": state.round,
            "program_runs": self.runs,
            "programs": [each.fields() for each in self.programs],
            "draft": draft and draft.stored() | {"file": draft_name(draft)},
        }
