"""arXiv: its Atom API, and its files."""

import re
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlencode
from xml.etree.ElementTree import Element, ParseError, fromstring

from worker.documents.arxiv import NO_FILE, Form
from worker.documents.downloads import Response
from worker.tools.errands import Means
from worker.tools.library.index import spelled
from worker.tools.literature.hits import Page, hit
from worker.tools.literature.records import Hit, without_version
from worker.tools.literature.service import DAY, EMPTY, Question, Service

NAME = "arXiv"
PACE_SECONDS = 3  # By its terms of use.
ORIGINS = ("https://export.arxiv.org", "https://arxiv.org")
MAX_WORDS = 24
MAX_PAGES = 3
MAX_FILE_BYTES = 50_000_000  # What arXiv takes.
FILE_SECONDS = 180
FILE_DAYS = 30  # A version never changes.

_NAMES = {"": "http://www.w3.org/2005/Atom", "search": "http://a9.com/-/spec/opensearch/1.1/"}
_BAD_ID = "/api/errors#incorrect_id_format"
_WORD = re.compile(r"\\[A-Za-z]+|([^\W_]{2,40})")  # A TeX command is none.


def _feed(body: bytes) -> Element:
    text = body.decode()
    if "<!DOCTYPE" in text or "\0" in text:  # Only a DOCTYPE declares entities, and UTF-16 could hide one.
        raise ValueError("A feed has no document type.")
    try:
        return fromstring(text)
    except ParseError as error:
        raise ValueError(error) from None


def _hit(entry: Element) -> Hit:
    address, title, summary, published = (
        entry.findtext(tag, "", _NAMES).strip() for tag in ("id", "title", "summary", "published")
    )
    authors = [name.text or "" for name in entry.findall("author/name", _NAMES)]
    year = int(published[:4]) if published else None
    found = hit(NAME, address.partition("/abs/")[2], title, authors, year, summary)
    if not found.paper:
        raise ValueError("An error comes as an entry, too.")
    return found


def _page(feed: Element) -> Page:
    total = int(feed.findtext("search:totalResults", "", _NAMES))
    entries = feed.findall("entry", _NAMES)
    if total and not entries:
        raise ValueError("arXiv now and then sends an empty page by mistake.")
    # An id that it does not know may get an entry with nothing in it.
    return Page(hits=tuple(_hit(each) for each in entries if each.findtext("id", "", _NAMES)), total=total)


def _results(response: Response) -> bytes | None:
    return _page(_feed(response.body)).packed() if response.status == HTTPStatus.OK else None


def _listing(response: Response) -> bytes | None:
    if response.status in (HTTPStatus.OK, HTTPStatus.BAD_REQUEST):
        if _BAD_ID in (feed := _feed(response.body)).findtext("entry/id", "", _NAMES):
            return b""
        return page.packed() if (page := _page(feed)).hits else b""
    return None


@dataclass(frozen=True)
class Arxiv:
    service: Service

    @classmethod
    def of(cls, means: Means) -> "Arxiv":
        return cls(Service(means, NAME, means.settings.arxiv_url, PACE_SECONDS, ORIGINS))

    def _ask(self, question: Question) -> Page:
        if (said := self.service.ask(question)) == EMPTY:
            return Page()
        if isinstance(said, int):
            raise self.service.down(f"HTTP {said}")
        return Page.model_validate_json(said)

    def matches(self, query: str, limit: int) -> list[Hit]:
        hits: list[Hit] = []
        for _ in range(MAX_PAGES):
            asked = {"search_query": query, "start": len(hits), "max_results": limit - len(hits)}
            page = self._ask(Question(f"/api/query?{urlencode(asked)}&sortBy=relevance", _results))
            hits += page.hits
            if not page.hits or len(hits) >= min(limit, page.total):
                break
        return list(dict.fromkeys(hits))[:limit]

    def latest(self, paper: str) -> Hit | None:
        """The latest version of a paper, or None if it is not listed."""
        question = Question(f"/api/query?{urlencode({'id_list': paper})}", _listing, DAY / 4)
        if not (hits := self._ask(question).hits):
            return None
        if without_version(hits[0].paper) != paper or hits[0].paper == paper:
            raise self.service.down("it lists no version of that paper")
        return hits[0]

    def file(self, paper: str, form: Form) -> bytes | int:
        """A version's file, or the status in `NO_FILE` that came instead."""

        def digest(response: Response) -> bytes | None:
            if response.status != HTTPStatus.OK:
                return None
            if fault := form.fault(response.body):
                raise ValueError(fault)
            return response.body

        question = Question(f"/{form}/{paper}", digest, FILE_DAYS * DAY, MAX_FILE_BYTES, FILE_SECONDS)
        said = self.service.ask(question)
        # Only a source can be private.
        if isinstance(said, int) and (
            said not in NO_FILE or (form, said) == (Form.PDF, HTTPStatus.FORBIDDEN)
        ):
            raise self.service.down(f"HTTP {said}")
        return said


def search(means: Means, query: str, limit: int) -> list[Hit]:
    """The papers that have all the words, or else any. Each is quoted, so none is read as syntax."""
    words = dict.fromkeys(filter(None, _WORD.findall(spelled(query).lower())))
    terms = [f'all:"{word}"' for word in words][:MAX_WORDS]
    queries = dict.fromkeys(joint.join(terms) for joint in (" AND ", " OR ") if terms)
    return next(filter(None, (Arxiv.of(means).matches(each, limit) for each in queries)), [])
