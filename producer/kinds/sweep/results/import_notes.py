"""What an import found besides its samples: faults of the logs, and where their grades differ from ours."""

from typing import Self

from models.frozen import Frozen, Json
from models.store import documents
from models.store.stored_run import StoredRun

NOTES, DIFFERENCES = "import/notes", "import/differences"  # The run's documents.
MAX_LISTED = 500  # Of the differences that the notes hold themselves, so that they stay small.


class Agreement(Frozen):
    """How one of another tool's graders agrees with ours, in samples."""

    grader: str
    compared: int = 0
    only_ours_right: int = 0
    only_theirs_right: int = 0
    not_compared: int = 0  # Their grade is no plain right or wrong of one reply, or we have none.

    @property
    def differ(self) -> int:
        return self.only_ours_right + self.only_theirs_right


class ImportNotes(Frozen):
    tools: list[str] = []  # Whose logs were read. Empty for plain rows.
    warnings: list[str] = []
    graders: list[Agreement] = []
    differences: list[Json] = []  # The first of them: one for each sample and grader.

    @property
    def differ(self) -> int:
        return sum(each.differ for each in self.graders)

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        with run.database.read() as tx:
            return cls.model_validate(documents.load(tx, run.id, NOTES))


def all_differences(run: StoredRun) -> list[Json]:
    with run.database.read() as tx:
        found: list[Json] = documents.load(tx, run.id, DIFFERENCES).get("rows", [])
    return found
