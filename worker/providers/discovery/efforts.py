"""A model's efforts, from how its chat template renders a question under each setting."""

from collections.abc import Callable
from contextlib import suppress

from models.exchange import OFF, SERVER_DEFAULT
from models.frozen import Json
from worker.providers import open_models
from worker.providers.base import CallFailed

QUESTION = [{"role": "user", "content": "1 + 1?"}]
LEVELS = ("low", "medium", "high", "xhigh", "max")
USUAL_LEVELS: tuple[str, ...] = LEVELS[:3]
NO_LEVEL = "zzz"
THOUGHT_TAGS = ("<think>", "[THINK]")


def from_template(render: Callable[[Json], str]) -> tuple[str, ...]:
    """The efforts that change the prompt. Empty if the server renders none."""

    def prompt(*, thinking: bool = True, level: str | None = None) -> str | None:
        with suppress(CallFailed):  # A template raises on what it lacks.
            return render({"messages": QUESTION} | open_models.switches(thinking=thinking, level=level))
        return None

    if (usual := prompt()) is None:
        return ()
    if NO_LEVEL in (prompt(level=NO_LEVEL) or ""):  # It passes any word on, as gpt-oss's does.
        levels = USUAL_LEVELS
    else:
        # Of levels that give the same prompt, `high` is kept, or else the lowest.
        named = {prompt(level=level): level for level in (*reversed(LEVELS), "high")}
        levels = tuple(level for level in LEVELS if any(named[text] == level for text in named if text))
    if prompt(thinking=False) not in (usual, None):
        return (SERVER_DEFAULT, OFF, *(levels or ["high"]))
    opened = any(tag in usual for tag in THOUGHT_TAGS) and not usual.rstrip().endswith("</think>")
    return (SERVER_DEFAULT, *(levels or ["high"])) if opened or len(levels) > 1 else (SERVER_DEFAULT, OFF)
