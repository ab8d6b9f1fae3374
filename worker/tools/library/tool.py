"""The `library` tool. Each worker indexes a library from SQL when it is first asked about it."""

import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from models.frozen import Json
from worker.tools import Consultation
from worker.tools.library.index import Index, lack_of_full_text_search

KEPT_INDEXES = 4

_kept: dict[tuple[str, ...], Index] = {}
_building = threading.Lock()


def _index(sources: Sequence[str], items: Callable[[str], Iterable[Json]]) -> Index:
    """The index of these sources. Each is named by its hash, so runs with the same papers share one."""
    key = tuple(sources)
    with _building:
        _kept[key] = _kept.pop(key) if key in _kept else Index(chain.from_iterable(map(items, sources)))
        if len(_kept) > KEPT_INDEXES:
            del _kept[next(iter(_kept))]
        return _kept[key]


def consult(arguments: Json, items: Callable[[str], Iterable[Json]]) -> Json:
    """Answers any of `nearest`, `queries` and `quotations` from `sources`. `limit` is for each query."""
    index, limit = _index(arguments["sources"], items), arguments.get("limit", 1)
    papers = index.nearest(arguments["nearest"], limit) if "nearest" in arguments else []
    answers = (index.look_up(query, limit) for query in arguments.get("queries", ()))
    places = map(index.around, arguments.get("quotations", ()))
    return {
        "nearest": [paper.stored() for paper in papers],
        "queries": [[each.stored() for each in found] for found in answers],
        "quotations": [place and place.stored() for place in places],
    }


TOOL = Consultation(lack_of_full_text_search, consult)
