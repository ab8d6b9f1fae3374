"""Pieces of Markdown. An empty part leaves no trace."""

import re
from collections.abc import Iterable


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def titled(title: str, text: str | None) -> str:
    return f"{title}\n\n{text}" if text else ""


def bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
