"""A model of DeepSeek's prefix cache.

A request hits only a prefix that was stored whole. A prefix is stored at the end of a request's input, and
where a request is seen to part from an earlier one. Either is usable only once that request has ended.
"""

import hashlib
from dataclasses import dataclass, field

BYTES_PER_TOKEN = 4
BLOCK_TOKENS = 64  # The real unit is unpublished.
MAX_BLOCKS = 1_000_000  # Beyond this everything is forgotten, as a real cache would in time.


def tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


@dataclass
class PrefixCache:
    _seen: set[bytes] = field(default_factory=set)
    _stored: set[bytes] = field(default_factory=set)

    def look_up(self, model: str, prompt: str) -> tuple[int, list[bytes]]:
        """The tokens that hit, and the prefixes to `store` when the reply ends."""
        data, size = prompt.encode(errors="replace"), BLOCK_TOKENS * BYTES_PER_TOKEN
        running = hashlib.blake2b(ascii(model).encode(), digest_size=12)
        prefixes = []
        for end in range(size, len(data) + 1, size):
            running.update(data[end - size : end])
            prefixes.append(running.digest())
        hit = max((count for count, prefix in enumerate(prefixes, 1) if prefix in self._stored), default=0)
        shared = [prefix for prefix in prefixes if prefix in self._seen]
        if len(self._seen) > MAX_BLOCKS:
            self._seen.clear()
            self._stored.clear()
        self._seen.update(prefixes)
        return hit * BLOCK_TOKENS, shared[-1:] + prefixes[-1:]

    def store(self, prefixes: list[bytes]) -> None:
        self._stored.update(prefixes)
