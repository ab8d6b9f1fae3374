"""What a model did on the web, as plain text."""

from collections.abc import Iterable

from models.exchange import WebAction

HEADING = "Searches and pages"


def web_text(actions: Iterable[WebAction]) -> str:
    lines = []
    for action in dict.fromkeys(actions):
        lines.append(action.kind.replace("_", " ") + (f" ({action.error})" if action.error else ""))
        lines += [f"  “{query}”" for query in action.queries] + [f"  {page}" for page in action.pages]
    return "\n".join(lines)
