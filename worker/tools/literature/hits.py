"""What a service found, cut to a size that a prompt can take."""

import re
from collections.abc import Sequence

from models.frozen import Frozen
from worker.tools.literature.records import ARXIV_ID, Hit

MAX_HITS = 20  # From one service.
MAX_AUTHORS = 12
MAX_LINE = 300  # Characters.
MAX_TEXT = 2_000

_SPACE = re.compile("[\\s\0-\x1f\x7f-\x9f\ud800-\udfff]+")


class Page(Frozen):
    hits: tuple[Hit, ...] = ()
    total: int = 0  # On all pages.

    def packed(self) -> bytes:
        return self.model_dump_json().encode()


def _line(text: str, limit: int = MAX_LINE) -> str:
    text = _SPACE.sub(" ", text).strip()
    return text if len(text) <= limit else f"{text[:limit]} [cut]"


def hit(
    service: str, paper: str, title: str, authors: Sequence[str], year: int | None, text: str, name: str = ""
) -> Hit:
    return Hit(
        service=service,
        paper=paper if ARXIV_ID.fullmatch(paper) else "",
        title=_line(title),
        authors=(*map(_line, authors[:MAX_AUTHORS]), *(["others"] if authors[MAX_AUTHORS:] else [])),
        year=year,
        name=_line(name),
        text=_line(text, MAX_TEXT),
    )
