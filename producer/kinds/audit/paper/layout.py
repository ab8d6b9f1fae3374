"""Where a paper's lines stand in the user's files. Only views need it, so it is the run's material."""

from itertools import pairwise

from models.frozen import Frozen
from worker.documents.origins import Origins
from worker.kinds.audit.paper.params import PaperParams

SOURCES = "sources"  # The name of the run's list of the user's files, from which a repair's diff is made.


class Searched(Frozen):
    """What a written paper keeps of its search, which may be resumed or deleted afterwards."""

    calls: tuple[tuple[str, str, int], ...]  # Each role and model, with the number of its calls.
    statement: tuple[str, ...]  # Sentences on how the result was found and checked.
    proof: str  # The accepted text, as a LaTeX file.


class PaperLayout(Frozen):
    origins: Origins  # Of the text as it was read, before any transcript.
    warnings: tuple[str, ...] = ()
    earlier: str | None = None  # The run of `--from`.
    scope: tuple[str, ...] = ()  # What an audit that was made from excerpts has left unread.
    searched: Searched | None = None  # Of a run that writes its paper.

    def origins_of(self, params: PaperParams) -> Origins:
        """Those of the text that is audited. A transcript's lines count from the top of each page."""
        if params.commission:
            file = self.origins.file
            return Origins(file=file, lines=tuple((file, at + 1) for at in range(len(params.paper.lines))))
        if not params.transcribed:
            return self.origins
        file, paper = self.origins.file, params.paper
        pages = enumerate(pairwise((*paper.pages, len(paper.lines) + 1)), 1)
        lines = ((f"{file}#page={page}", at + 1) for page, (first, end) in pages for at in range(end - first))
        return Origins(file=file, lines=tuple(lines))
