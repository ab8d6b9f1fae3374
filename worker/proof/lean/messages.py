"""What Lean said of a trial, as a model is told it."""

from collections.abc import Iterator, Sequence

from worker.tools.lean.reports import Command, LeanOutcome, Step

MAX_CHARACTERS = 10_000
_OF_SORRY = "declaration uses"  # The goals say more.


def _of_command(step: Step, command: Command, failed: bool) -> Iterator[tuple[int, str]]:
    """Each message and goal, with the line of the step that it is about."""
    for note in command.notes:
        if note.severity != "warning" or not (failed or note.text.startswith(_OF_SORRY)):
            yield note.line, f"{note.severity}:\n{note.text}"
    for hole in command.holes:
        if any(start <= hole.start < stop for start, stop in step.written):
            for goal in hole.goals:
                false = f"\nThis goal is false: {goal.counterexample}." if goal.counterexample else ""
                yield step.text.count("\n", 0, hole.start) + 1, f"the goal of `sorry` is:\n{goal.text}{false}"


def said(steps: Sequence[Step], outcome: LeanOutcome, first: int = 0) -> str:
    """Lean's messages, each under the line that it is about. Of the steps before `first`, only errors."""
    failed, parts = any(command.errors for step in outcome.steps for command in step), list[str]()
    for number, (step, commands) in enumerate(zip(steps, outcome.steps, strict=False)):
        lines = step.text.split("\n")
        for command in (each for each in commands if each.errors or (number >= first and step.written)):
            for line, text in sorted(_of_command(step, command, failed), key=lambda pair: pair[0]):
                quoted = lines[line - 1].strip() if 0 < line <= len(lines) else ""
                parts.append(f"At `{quoted}`, {text}")
    near = (f"Names like `{name}`:\n" + "\n".join(found) for name, found in outcome.near.items() if found)
    text = "\n\n".join(parts)
    cut = "\n[Lean said more.]" * (len(text) > MAX_CHARACTERS)
    return outcome.failure or "\n\n".join([text[:MAX_CHARACTERS] + cut, *near]).strip()
