"""What a script is asked, how it reads that, and what it answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Asked:
    prompt: str  # Every message's content, in order, with a blank line between two.
    effort: str  # off, low, high or max.
    max_tokens: int
    repeat: int  # How many times this server has been asked the very same before.
    pictures: tuple[bytes, ...] = ()  # The request's PNGs, in order. Their captions are in `prompt`.


@dataclass(frozen=True)
class ScriptedReply:
    """A script's whole reply. The server cuts it at `max_tokens`, and drops `reasoning` at effort off."""

    text: str
    reasoning: str = ""


# A script returns None for a prompt that is not its kind.
Script = Callable[[Asked], ScriptedReply | None]


def quoted(label: str, prompt: str) -> re.Match[str] | None:
    return re.search(rf"^===== BEGIN ({label} \w+) =====\n(.*?)\n===== END \1 =====", prompt, re.M | re.S)


def passage(label: str, prompt: str) -> str:
    return found[2] if (found := quoted(label, prompt)) else ""
