"""Reads every HTTP chunk that has already arrived in one go.

Providers send one chunk for each token, and the standard reader takes several times longer over a chunk than
it takes to parse the JSON inside it.
"""

import re
from http.client import HTTPResponse

# The end of one chunk, and the size line of the next.
_NEXT_CHUNK = re.compile(rb"\r\n([0-9a-fA-F]{1,8})\r\n")


class EagerResponse(HTTPResponse):
    def read1(self, n: int = -1) -> bytes:
        """A chunk that is last, split or extended is left to the standard reader."""
        first = super().read1(n)
        if not (first and self.chunked and self.chunk_left == 0):
            return first
        arrived, parts, used = self.fp.peek(), [first], 0
        room = len(arrived) if n < 0 else min(len(arrived), n - len(first))
        while match := _NEXT_CHUNK.match(arrived, used):
            start = match.end()
            end = start + int(match[1], 16)
            if not start < end <= room:
                break
            parts.append(arrived[start:end])
            used = end
        self.fp.read(used)
        return b"".join(parts)
