"""The `literature` tool: a search of the services, or a reading of one paper."""

import re

from models.frozen import Json
from models.store import literature
from worker.tools import Errand
from worker.tools.errands import Later, Means
from worker.tools.library.index import Index, lack_of_full_text_search
from worker.tools.library.passages import Found, shelve
from worker.tools.literature import arxiv, theorem_search
from worker.tools.literature.hits import MAX_HITS
from worker.tools.literature.opening import Shelved, open_paper
from worker.tools.literature.records import Access, Excerpt, Read, Reading, Search, Searched
from worker.tools.literature.service import Down

MAX_QUERY = 1_000  # Characters.

_NUMBER = re.compile(r"\[?#(\d{1,6})\]?")


def search(means: Means, asked: Search) -> Searched:
    query, limit = " ".join(asked.query.split())[:MAX_QUERY], min(asked.limit, MAX_HITS)
    hits, down, waits = [], [], []
    for service in (arxiv, theorem_search) if query and limit > 0 else ():
        try:
            hits += service.search(means, query, limit)
        except Down as error:
            down.append(str(error))
        except Later as later:  # The other service may be free meanwhile.
            waits.append(later.seconds)
    if waits:
        raise Later(min(waits))
    return Searched(query=asked.query, hits=tuple(hits), down=tuple(down))


def _excerpt(found: Found) -> Excerpt:
    return Excerpt(number=found.number, text=found.text)


def read(means: Means, asked: Reading) -> Read:
    work = open_paper(means, asked.paper)
    if work.access is not Access.OPEN:
        return Read(work=work)
    with means.database.read() as tx:
        paper = Shelved.model_validate_json(literature.shelved(tx, means.job.run_id, work.sha256))
    index = Index(shelve(work.sha256, "", "", "", paper.text))
    number = _NUMBER.fullmatch(asked.query.strip())
    found = index.look_up(f"#1.{number[1]}" if number else asked.query, max(0, asked.limit))
    places = (index.around(quotation, paper.body) for quotation in asked.quotations)
    return Read(
        work=work,
        found=tuple(map(_excerpt, found)),
        places=tuple(_excerpt(place) if place else None for place in places),
    )


def _run(arguments: Json, means: Means) -> Json:
    if "search" in arguments:
        return search(means, Search.model_validate(arguments["search"])).stored()
    return read(means, Reading.model_validate(arguments["read"])).stored()


TOOL = Errand(lack_of_full_text_search, _run)
