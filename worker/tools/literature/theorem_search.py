"""TheoremSearch, an index of theorems that is searched by meaning."""

from http import HTTPStatus

from pydantic import BaseModel

from worker.documents.downloads import Response
from worker.tools.errands import Means
from worker.tools.literature.hits import Page, hit
from worker.tools.literature.records import Hit
from worker.tools.literature.service import Question, Service

NAME = "TheoremSearch"
PACE_SECONDS = 1


class _Paper(BaseModel):
    paper_id: str = ""
    source: str = ""
    title: str | None = None
    authors: list[str] | None = None
    year: int | None = None


class _Theorem(BaseModel):
    name: str | None = None
    body: str
    paper: _Paper


class _Reply(BaseModel):
    theorems: list[_Theorem]


def _hit(theorem: _Theorem) -> Hit:
    paper = theorem.paper
    arxiv_id = paper.paper_id if paper.source.lower() == "arxiv" else ""
    title = paper.title or paper.source
    return hit(NAME, arxiv_id, title, paper.authors or (), paper.year, theorem.body, theorem.name or "")


def search(means: Means, query: str, limit: int) -> list[Hit]:
    def digest(response: Response) -> bytes | None:
        if response.status != HTTPStatus.OK:
            return None
        return Page(
            hits=tuple(map(_hit, _Reply.model_validate_json(response.body).theorems[:limit]))
        ).packed()

    service = Service(means, NAME, means.settings.theoremsearch_url, PACE_SECONDS)
    said = service.ask(Question("/search", digest, post={"query": query, "n_results": limit}))
    if isinstance(said, int):
        raise service.down(f"HTTP {said}")
    return list(Page.model_validate_json(said).hits)
