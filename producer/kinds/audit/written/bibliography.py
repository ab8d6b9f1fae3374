"""The works that a written paper may cite: those confirmed at their source, and those that the user gave."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from models.frozen import Json
from producer.inputs.references import title_of
from worker.kinds.audit.paper.commission import Entry, Given
from worker.proof.markdown import paragraphs
from worker.proof.replies.sections import quote
from worker.proof.state.citations import passage
from worker.proof.state.records import OutsideResult, Source
from worker.tools.literature.records import Work

_WHOLE = re.compile(r"^===== BEGIN ((.+?) \w{8}) =====\n(?s:(.*?))\n===== END \1 =====$", re.MULTILINE)


@dataclass(frozen=True)
class _Supplied:
    name: str
    title: str
    text: str = ""  # Empty for one in the library.

    @property
    def entry(self) -> str:
        return f"{f'*{self.title}*, ' if self.title else ''}`{self.name}`, a supplied document."

    def holds(self, result: OutsideResult) -> bool:
        if result.found_in:
            return result.found_in == self.name
        return bool(passage(result.model_copy(update={"name": ""}), self.text))


def _supplied(references: str, library: Mapping[str, Sequence[Json]]) -> Iterator[_Supplied]:
    yield from (_Supplied(name, title_of(text), text) for _, name, text in _WHOLE.findall(references))
    heads = (item for items in library.values() for item in items if "name" in item)
    yield from (_Supplied(each["name"], each["title"]) for each in heads if each.get("vouches", True))


def _entry_of(work: Work) -> str:
    details = (*work.authors, work.title and f"*{work.title}*", f"arXiv:{work.paper}", work.year)
    return ", ".join(map(str, filter(None, details))) + "."


class Bibliography:
    def __init__(
        self, outside: Sequence[OutsideResult], references: str, library: Mapping[str, Sequence[Json]]
    ) -> None:
        self._supplied, self._keys = list(_supplied(references, library)), dict[str, str]()
        self.outside = tuple(map(self._given, outside))
        for each in self._supplied:
            self._key(each.entry)
        self.entries = tuple(Entry(key=key, text=text) for text, key in self._keys.items())

    def _key(self, entry: str) -> str:
        return self._keys.setdefault(entry, f"work{len(self._keys) + 1}")

    def _given(self, result: OutsideResult) -> Given:
        if result.source is Source.LITERATURE and result.checked and result.checked.work:
            key = self._key(_entry_of(result.checked.work))
            return Given(result=result, entry=key, place=result.checked.place)
        holders = (
            each for each in self._supplied if result.source is Source.REFERENCE and each.holds(result)
        )
        return Given(result=result, entry=next((self._key(each.entry) for each in holders), ""))

    @property
    def confirmations(self) -> str:
        """What the search found at each source, as references for the paper's auditors."""
        found = (
            f"{each.result.name}: {each.result.statement}\n\n{each.result.checked.sentence}"
            for each in self.outside
            if each.result.source is Source.LITERATURE and each.result.checked
        )
        return paragraphs(*(quote("A RESULT THAT WAS CHECKED AT ITS SOURCE", each) for each in found))
