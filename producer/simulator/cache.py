"""A model of DeepSeek's prefix cache.

A request hits only a prefix that was stored whole, roles included. A prefix is stored at the end of a
request's input, at the end of its output, and where a request is seen to part from an earlier one. Each is
usable only once that request has ended.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

BYTES_PER_TOKEN = 4
BLOCK_TOKENS = 64  # The real unit is unpublished.
MAX_BLOCKS = 1_000_000  # Beyond this everything is forgotten, as a real cache would in time.

Turn = tuple[str, str]  # A message's role and its text.


def tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


def _prefixes(model: str, turns: Sequence[Turn]) -> list[bytes]:
    """A hash for the end of each whole block."""
    # A role takes the two bytes of the blank line between two turns, as in the text whose tokens are billed.
    rendered = "".join(f"\0{role[:1]}{text}" for role, text in turns).encode(errors="replace")
    running = hashlib.blake2b(ascii(model).encode() + rendered[:2], digest_size=12)
    data, size = rendered[2:], BLOCK_TOKENS * BYTES_PER_TOKEN
    prefixes = []
    for end in range(size, len(data) + 1, size):
        running.update(data[end - size : end])
        prefixes.append(running.digest())
    return prefixes


def output_prefix(model: str, turns: Sequence[Turn], reasoning: str, text: str) -> list[bytes]:
    """The prefix to `store` at the end of a reply, if a later turn could hit it.

    Thinking stands before the reply's text and is not sent back, so no later turn matches a reply with any.
    """
    return [] if reasoning else _prefixes(model, [*turns, ("assistant", text)])[-1:]


@dataclass
class PrefixCache:
    _seen: set[bytes] = field(default_factory=set)
    _stored: set[bytes] = field(default_factory=set)

    def look_up(self, model: str, turns: Sequence[Turn]) -> tuple[int, list[bytes]]:
        """The tokens that hit, and the prefixes to `store` when the reply ends."""
        prefixes = _prefixes(model, turns)
        hit = max((count for count, prefix in enumerate(prefixes, 1) if prefix in self._stored), default=0)
        shared = [prefix for prefix in prefixes if prefix in self._seen]
        if len(self._seen) > MAX_BLOCKS:
            self._seen.clear()
            self._stored.clear()
        self._seen.update(prefixes)
        return hit * BLOCK_TOKENS, shared[-1:] + prefixes[-1:]

    def store(self, prefixes: list[bytes]) -> None:
        self._stored.update(prefixes)
