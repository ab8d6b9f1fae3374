"""What a script is asked, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Asked:
    prompt: str  # Every message's content, in order, with a blank line between two.
    effort: str  # off, low, high or max.
    max_tokens: int
    repeat: int  # How many times this server has been asked the very same before.


@dataclass(frozen=True)
class ScriptedReply:
    """The server counts the tokens, cuts the reply at `max_tokens`, and drops `reasoning` at effort off."""

    text: str
    reasoning: str = ""


# A script returns None for a prompt that is not its kind.
Script = Callable[[Asked], ScriptedReply | None]
