"""What a dry run shows of the problem, so that nobody pays for a search of the wrong statement."""

from dataclasses import replace

from producer.inputs.documents import Reading
from producer.kinds.contract import Draft

MAX_SHOWN_LINES = 120  # Of a longer problem, its two ends: the statement of a --label comes last.


def abridged(text: str) -> str:
    lines, half = text.strip().split("\n"), MAX_SHOWN_LINES // 2
    if (hidden := len(lines) - MAX_SHOWN_LINES) > 1:
        lines[half:-half] = [f"[{hidden:,} more lines, which the models get. --json has them all.]"]
    return "\n".join(f"  {line}".rstrip() for line in lines)


def showing_problem(draft: Draft, problem: Reading, *others: Reading) -> Draft:
    """The draft with its problem on show, and with the warnings about every document that it read."""
    warnings = (warning for each in (problem, *others) for warning in each.warnings)
    return replace(
        draft,
        estimate=replace(draft.estimate, extra=draft.estimate.extra | {"problem": problem.text}),
        warnings=tuple(dict.fromkeys((*draft.warnings, *warnings))),
        preview=f"The problem, as the models get it:\n\n{abridged(problem.text)}",
    )
