"""Reads what a model did on the web. A record of an odd shape says less, and never spoils a paid reply."""

from collections.abc import Iterable
from typing import Any

from models.exchange import WebAction


def _texts(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(value for value in values if value and isinstance(value, str)))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def field(record: Any, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def action(kind: Any, queries: Any = None, pages: Any = None, error: Any = None) -> WebAction:
    """Queries are texts, and pages are records with a `url`. Each is one or a list."""
    return WebAction(
        kind=str(kind or "unknown"),
        queries=_texts(_listed(queries)),
        pages=_texts(field(page, "url") for page in _listed(pages)),
        error=str(error or ""),
    )


def cited(citations: Any) -> list[WebAction]:
    return [found] if (found := action("cite", pages=citations)).pages else []


def openai_action(item: Any) -> WebAction:
    """From an item of the Responses API, or of Codex."""
    did, status = field(item, "action"), field(item, "status")
    queries = field(did, "queries") or field(did, "query") or field(did, "pattern")
    pages = [did, *_listed(field(did, "sources")), *_listed(field(item, "results"))]
    return action(field(did, "type"), queries, pages, None if status == "completed" else status)


def searches(actions: Iterable[WebAction]) -> int:
    """How many have a fee, for a provider that does not say. Opening a page has none."""
    return sum(each.kind == "search" and not each.error for each in actions)
