"""The sources that a model may see from one place: the file up to there, and the modules that it imports."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from worker.tools.lean.module_names import module_name, module_path, parts
from worker.tools.lean.sources import for_lean


class Hit(NamedTuple):
    module: str
    number: int
    line: str
    opening: str  # For an indented line, the one that begins its command, and so has its name.


@dataclass(frozen=True)
class Shelf:
    own_module: str
    # The sources that came with the run, as Lean is given them. The file's is first.
    given: Mapping[str, str]
    libraries: Sequence[str]  # The other imported modules.
    folders: Sequence[Path]  # Of their sources.

    def module(self, wanted: str) -> str | None:
        """The module with that name, or at that path."""
        pieces = parts(wanted.removesuffix(".lean").replace("/", "."))
        starts = range(len(pieces) if "/" in wanted else 1)  # A path may begin with any folders.
        names = (module_name(pieces[start:]) for start in starts)
        return next((name for name in names if name in self.given or name in self.libraries), None)

    def _saved(self, module: str) -> bytes | None:
        path = module_path(module)
        for folder in self.folders:
            with suppress(OSError):
                return (folder / path).read_bytes()
        return None

    def source(self, module: str) -> str | None:
        if module in self.given:
            return self.given[module]
        saved = self._saved(module)
        return None if saved is None else for_lean(saved.decode(errors="replace"))

    def _hits(self, words: Sequence[bytes]) -> Iterator[Hit]:
        for module in (*self.given, *self.libraries):
            saved = self.given[module].encode() if module in self.given else self._saved(module) or b""
            if all(map(saved.lower().__contains__, words)):
                lines = (self.source(module) or "").encode().split(b"\n")
                opening = b""
                for number, line in enumerate(lines, 1):
                    indented = line[:1].isspace()
                    opening = opening if indented or not line else line
                    if words[0] in (lowered := line.lower()) and all(word in lowered for word in words):
                        yield Hit(module, number, line.decode(), opening.decode() if indented else "")

    def lines_with(self, text: str) -> list[Hit]:
        """The lines that hold every word, in any case. Those with the very phrase come first."""
        words = sorted(text.encode().lower().split(), key=len, reverse=True)
        phrase = " ".join(text.lower().split())
        return sorted(self._hits(words), key=lambda hit: phrase not in hit.line.lower()) if words else []
