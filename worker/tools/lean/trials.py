"""Tries texts at places of a file, in a Lean that stays running. Only the gate gives a verdict."""

import re
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from worker.stop import Stop
from worker.tools.lean.desk import Desk, Modules, desk_for, workspace
from worker.tools.lean.reports import Command, LeanOutcome, Outcomes, Part, Step, Trial, Trials
from worker.tools.lean.running import Failed, TimedOut

# Of one command, and of those the first characters. They are stored, and go into prompts.
MAX_NOTES = {"error": 8, "information": 8, "warning": 4}
NOTE_CHARACTERS = 3_000
MAX_UNKNOWN = 6  # Names of one trial that get their near matches.
SHORTEST_NAME = 3  # A shorter one is meant as a variable.

_UNKNOWN = re.compile(
    r"(?:[Uu]nknown (?:identifier|constant)|environment does not contain|The identifier) [`'](\S+)[`']"
)


def _shortened(command: Command) -> Command:
    notes = (
        note.model_copy(update={"text": note.text[:NOTE_CHARACTERS]})
        for severity, most in MAX_NOTES.items()
        for note in [each for each in command.notes if each.severity == severity][:most]
    )
    return command.model_copy(update={"notes": tuple(notes)})


def _unknown(step: Step, commands: Sequence[Command]) -> list[str]:
    errors = (note for command in commands for note in command.errors if step.written)
    return [name for note in errors for name in _UNKNOWN.findall(note.text) if len(name) >= SHORTEST_NAME]


def _try(desk: Desk, place: int, trial: Trial) -> LeanOutcome:
    running, state = desk.at(place)
    deadline, steps, unknown = time.monotonic() + trial.seconds, [], dict[str, int]()
    try:
        for number, step in enumerate(trial.steps, 1):
            # The steps before the last are shared with trials that have other allowances.
            heartbeats = trial.heartbeats if number == len(trial.steps) else None
            reply = running.step(state, step, heartbeats, max(deadline - time.monotonic(), 0.01))
            unknown = dict.fromkeys(_unknown(step, reply.commands), state) | unknown
            state = reply.state
            steps.append(tuple(map(_shortened, reply.commands)))
    except TimedOut:
        return LeanOutcome(failure=f"Lean was stopped after {trial.seconds} seconds.")
    except Failed as failed:
        return LeanOutcome(failure=str(failed)[:NOTE_CHARACTERS])
    near = {}
    with suppress(Failed):  # The outcome stands without them.
        near = {name: running.near(before, name) for name, before in islice(unknown.items(), MAX_UNKNOWN)}
    return LeanOutcome(steps=tuple(steps), near=near)


def _settles(part: Part, trial: Trial, outcome: LeanOutcome) -> bool:
    if trial.settles is None or not outcome.steps or not outcome.steps[-1]:
        return False
    last = outcome.steps[-1][-1]
    places = [each.start for each in last.holes] + [each.start for each in last.refused]
    return (
        not any(command.errors for step in outcome.steps for command in step)
        and not last.hidden_sorry
        and set(last.axioms + last.rests_on) <= set(part.axioms)
        and not any(place in range(*trial.settles) for place in places)
    )


def _outcomes(desk: Desk, part: Part) -> Iterator[LeanOutcome]:
    settled = False
    for trial in part.trials:
        outcome = LeanOutcome(skipped=True) if settled else _try(desk, part.place, trial)
        settled = settled or _settles(part, trial, outcome)
        yield outcome


def try_all(request: Trials, run_id: Hashable, modules: Modules, stop: Stop) -> Outcomes:
    """The outcome of every trial. If one brings Lean down, the next has a new one."""
    with desk_for(workspace(run_id, request.setup), request.file, modules, stop) as desk:
        return Outcomes(parts=tuple(tuple(_outcomes(desk, part)) for part in request.parts))
