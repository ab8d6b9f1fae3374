"""What Lean said of a trial, as a model is told it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from worker.tools.lean.reports import Command, LeanOutcome, Step

MAX_CHARACTERS = 10_000
QUOTED_CHARACTERS = 160
_UNSOLVED = "error:\nunsolved goals"
_OF_SORRY = "declaration uses"  # The goals say more.


def _at(text: str, offset: int) -> str:
    """The rest of the line, from the word at this offset on."""
    start = max(text.rfind(each, 0, offset) for each in " \n") + 1
    return text[start : start + QUOTED_CHARACTERS].partition("\n")[0].strip()


def _of_command(step: Step, command: Command, failed: bool) -> Iterator[tuple[int, str]]:
    """Each message and goal, with the offset in the step that it is about."""
    starts = [0, *accumulate(len(line) + 1 for line in step.text.split("\n"))]
    for note in command.notes:
        if note.severity != "warning" or not (failed or note.text.startswith(_OF_SORRY)):
            yield starts[min(note.line, len(starts)) - 1] + note.column, f"{note.severity}:\n{note.text}"
    for hole in command.holes:
        if any(start <= hole.start < stop for start, stop in step.written):
            for goal in hole.goals:
                false = f"\nThis goal is false: {goal.counterexample}." if goal.counterexample else ""
                line = step.text[step.text.rfind("\n", 0, hole.start) + 1 : hole.start].lstrip()
                yield hole.start - len(line), f"the goal of `sorry` is:\n{goal.text}{false}"


def said(steps: Sequence[Step], outcome: LeanOutcome, first: int = 0) -> str:
    """Lean's messages, each under the code that it is about. Of the steps before `first`, only errors."""
    failed, parts = any(command.errors for step in outcome.steps for command in step), list[str]()
    for number, (step, commands) in enumerate(zip(steps, outcome.steps, strict=False)):
        for command in (each for each in commands if each.errors or (number >= first and step.written)):
            found = dict.fromkeys(_of_command(step, command, failed))
            # Goals that are left unsolved mostly follow from another error.
            for offset, text in sorted(found, key=lambda pair: (_UNSOLVED in pair[1], pair[0])):
                parts.append(f"At `{_at(step.text, offset)}`, {text}")
    near = (f"Names like `{name}`:\n" + "\n".join(found) for name, found in outcome.near.items() if found)
    text = "\n\n".join(parts)
    cut = "\n[Lean said more.]" * (len(text) > MAX_CHARACTERS)
    return outcome.failure or "\n\n".join([text[:MAX_CHARACTERS] + cut, *near]).strip()
