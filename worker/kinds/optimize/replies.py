"""An explorer's reply: its idea in prose, and its program in a fenced block."""

from functools import lru_cache

from markdown_it import MarkdownIt

MAX_IDEA = 300  # Characters.
_BLOCKS = MarkdownIt("zero").enable(["fence", "list", "blockquote"])
_PYTHON = ("python", "python3", "py")


@lru_cache(maxsize=256)  # A round is replayed each time one of its jobs ends.
def program_in(reply: str) -> str | None:
    """The last block that is marked as Python, or else the last that is not marked at all."""
    blocks = [token for token in _BLOCKS.parse(reply) if token.type == "fence" and token.content.strip()]
    marked = [block for block in blocks if "".join(block.info.lower().split()[:1]) in _PYTHON]
    chosen = marked or [block for block in blocks if not block.info.strip()]
    return chosen[-1].content if chosen else None


def idea_in(reply: str) -> str:
    idea = " ".join(reply.partition("```")[0].split())
    return idea if len(idea) <= MAX_IDEA else idea[: MAX_IDEA - 1] + "…"
