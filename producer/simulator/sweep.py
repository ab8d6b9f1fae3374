"""Scripted answers to a sweep's questions. More effort thinks for longer, and is right more often."""

import random
import re
from collections.abc import Callable
from functools import lru_cache

from producer.simulator.script import Asked, ScriptedReply
from worker.kinds.sweep import countdown
from worker.kinds.sweep.multiple_choice import words

# By effort: the chance of a right answer to a question of middling difficulty, and sentences of thought.
SKILL = {"off": (0.45, 0), "low": (0.72, 12), "high": (0.86, 36), "max": (0.9, 90)}
SPOILED = 0.03  # The share of replies that give no answer.

FindKey = Callable[[str], str | None]  # From a prompt to its answer key.

_PUZZLE = re.compile(r"Make (\d+) from the numbers (\d+(?:, \d+){1,6})\.")
_JUDGED = re.compile(r"<(key|answer)>\n(.*?)\n</\1>", re.S)
_THOUGHTS = (
    "Let me try the largest quantity first and see what is left.",
    "That brings it closer, so I carry the result on to the next step.",
    "Wait, that step does not fit what was asked.",
    "Let me check the arithmetic once more.",
    "Recall that the order of the terms does not matter here.",
    "The remaining terms combine in only a few ways.",
)


@lru_cache(maxsize=1024)
def _solution(numbers: tuple[int, ...], target: int) -> str | None:
    return countdown.solve(numbers, target)


def _miss(numbers: tuple[int, ...], draw: random.Random) -> str:
    """A legal expression, which is unlikely to hit the target."""
    first, *rest = draw.sample(numbers, len(numbers))
    return str(first) + "".join(f" {draw.choice('+*')} {number}" for number in rest)


def _answer(prompt: str, right: bool, draw: random.Random, find_key: FindKey) -> str:
    """A right or a wrong answer. With no key to be found, the right one is arbitrary but always the same."""
    for puzzle in [*_PUZZLE.finditer(prompt)][-1:]:  # Worked examples may come first.
        numbers = tuple(map(int, puzzle[2].split(", ")))
        return (right and _solution(numbers, int(puzzle[1]))) or _miss(numbers, draw)
    if right and (key := find_key(prompt)):
        return key
    source = random.Random(prompt) if right else draw
    return source.choice("ABCD") if "letter of your choice" in prompt else str(source.randint(1, 20))


def script(asked: Asked, find_key: FindKey = lambda prompt: None) -> ScriptedReply:
    """Answers any prompt, since a user's own suite may be worded in any way. So it is the last script."""
    if "<verdict>right</verdict>" in asked.prompt and (sections := _JUDGED.findall(asked.prompt)):
        *keys, answer = (words(text) for _, text in sections)
        return ScriptedReply(
            f"I compared the wording. <verdict>{'right' if answer in keys else 'wrong'}</verdict>"
        )
    skill, sentences = SKILL[asked.effort]
    difficulty = random.Random(asked.prompt).uniform(0.3, 1.7)
    draw = random.Random(f"{asked.prompt} {asked.effort} {asked.repeat}")
    length = round(sentences * difficulty * draw.uniform(0.6, 1.4))
    reasoning = " ".join(draw.choices(_THOUGHTS, k=length))
    if draw.random() < SPOILED:
        return ScriptedReply("I could not work this one out.", reasoning)
    answer = _answer(asked.prompt, draw.random() < skill**difficulty, draw, find_key)
    working = " ".join(draw.choices(_THOUGHTS, k=draw.randint(2, 6)))
    final = rf"\boxed{{{answer}}}" if r"\boxed" in asked.prompt else f"#### {answer}"
    return ScriptedReply(f"{working}\n\n{final}", reasoning)
