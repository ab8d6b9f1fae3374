"""A library as a run stores it, and what a look-up in it returns."""

from collections.abc import Iterator

from models.frozen import Frozen, Json

PASSAGE = 2_000  # Characters, at most.
_BREAKS = ("\n\\section", "\n#", "\n\\begin{", "\n\n", "\n", ". ", " ")  # The best first.


class Shelf(Frozen):
    """The papers that were indexed at one time."""

    source: str  # Under which the run stores their passages. It is a hash of them.
    papers: tuple[str, ...]  # A hash of each.
    added: int = 0  # Which `resume --reference` brought it, if any.


class Paper(Frozen):
    number: int
    name: str
    title: str
    caveat: str
    passages: int

    @property
    def heading(self) -> str:
        return f"{self.name}, {self.title}" if self.title else self.name


class Found(Frozen):
    paper: Paper
    number: int
    text: str

    @property
    def address(self) -> str:
        return f"#{self.paper.number}.{self.number}"

    @property
    def account(self) -> str:
        """The passage as a model is shown it."""
        heading = f"[{self.address}, of {self.paper.passages} passages] {self.paper.heading}"
        return "\n\n".join(filter(None, (heading, self.paper.caveat, self.text.strip())))


def cut(text: str) -> Iterator[str]:
    """Pieces that join to the text. Each ends before a heading, a statement or a paragraph if it can."""
    start = 0
    while len(text) - start > PASSAGE:
        places = (text.rfind(mark, start + PASSAGE // 2, start + PASSAGE) for mark in _BREAKS)
        end = next((place + 1 for place in places if place >= 0), start + PASSAGE)
        yield text[start:end]
        start = end
    yield text[start:]


def shelve(key: str, name: str, title: str, caveat: str, text: str) -> list[Json]:
    """One paper's items. `key` tells it from its neighbours."""
    items: list[Json] = [{"paper": key, "text": piece} for piece in cut(text)]
    items[0] |= {"name": name, "title": title, "caveat": caveat}
    return items
