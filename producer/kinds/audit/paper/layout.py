"""Where a paper's results stand in the user's files. Only views need it, so it is the run's material."""

from models.frozen import Frozen
from producer.inputs.origins import Origins, Place

WHOLE_TEXT = "whole text"  # The label of the one result of a paper that marks no proofs.
NEARLY_ALL = 0.98


class LayoutEntry(Frozen):
    name: str  # As the paper prints it, such as "Lemma 2.1".
    statement: str
    place: Place  # Of the statement.
    origins: Origins  # Of the lines of its proof, as auditors get it.
    reused: bool = False  # An earlier run left nothing to buy for it.


class PaperLayout(Frozen):
    file: str
    entries: dict[str, LayoutEntry]  # By label.
    warnings: tuple[str, ...] = ()
    share: float | None = None  # Of the text, that lies in statements and proofs. None for less than a paper.
    earlier: str | None = None  # The run of `--from`.

    @property
    def scope(self) -> list[str]:
        """One sentence on what is left out, or none."""
        if self.share is None or self.share > NEARLY_ALL:
            return []
        return [f"They and their proofs are {self.share:.0%} of the text. The rest is read only as context."]
