"""The user's proof as auditors see it, with the file and line that each of its lines came from."""

from worker.documents.documents import Document
from worker.documents.origins import Origin, Origins


def manuscript(document: Document) -> tuple[str, Origins]:
    """The text and its origins. Blank lines stand in for comments, so that line numbers are the file's."""
    main = document.origins.file
    traced: list[tuple[str, Origin]] = []
    lines = document.text.removesuffix("\n").split("\n")
    for line, origin in zip(lines, document.origins.lines, strict=False):
        while origin[0] == main and len(traced) + 1 < origin[1]:
            traced.append(("", (main, len(traced) + 1)))
        traced.append((line, origin))
    return "\n".join(line for line, _ in traced), Origins(file=main, lines=tuple(each for _, each in traced))
