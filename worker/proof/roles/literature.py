"""The published literature, as one lane consults it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from models.frozen import Frozen
from models.jobs import Finished, ToolRun
from worker.planning.steps import Steps, together
from worker.proof.replies.sections import fingerprint
from worker.proof.roles.library import queries_in
from worker.tools.literature.records import ARXIV_ID, Access, Read, Reading, Search, Searched, Work

TOOL = "literature"
USES = 8  # For each conversation.
MAX_QUERY = 300  # Characters.
MAX_HITS = 5  # From each service.

_READING = re.compile(rf"(?i:arxiv:\s*)?({ARXIV_ID.pattern})(?![\w/])[\s:,]*(.*)")


@dataclass(frozen=True)
class Literature:
    steps: Steps
    role: str
    route: str | None
    round: int | None

    def _ask(self, kind: str, asked: Frozen, scope: str) -> Finished:
        """Within a `scope`, no question is repeated."""
        arguments = {kind: asked.stored()}

        def job(key: str) -> ToolRun:
            route, number = self.route, self.round
            return ToolRun(key=key, role=self.role, route=route, round=number, tool=TOOL, arguments=arguments)

        return self.steps.need(f"{scope}/{kind}-{fingerprint(ascii(arguments).replace(' ', '_'))}", job)

    def search(self, scope: str, query: str, limit: int = MAX_HITS) -> Searched:
        ended = self._ask("search", Search(query=query, limit=limit), scope)
        failed = Searched(query=query, down=(f"The search failed: {ended.failure}",))
        return failed if ended.failure else Searched.model_validate(ended.value)

    def read(
        self, scope: str, paper: str, query: str = "", limit: int = 1, quotations: Sequence[str] = ()
    ) -> Read:
        asked = Reading(paper=paper, query=query, limit=limit, quotations=tuple(quotations))
        ended = self._ask("read", asked, scope)
        if ended.failure:
            return Read(work=Work(paper=paper, access=Access.DOWN, note=ended.failure))
        return Read.model_validate(ended.value)

    def consult(self, scope: str, section: str, room: int) -> list[Searched | Read]:
        """The answer to each line of a reply's section. One that starts with an arXiv id reads that paper."""
        requests, limit = queries_in(section, room, MAX_QUERY)

        def answer(request: str) -> Searched | Read:
            if reading := _READING.fullmatch(request):
                return self.read(scope, reading[1], reading[2] or "#1", limit)
            return self.search(scope, request, min(MAX_HITS, 1 + limit))

        return together(*(partial(answer, request) for request in requests))
