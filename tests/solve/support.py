"""Solves that run in memory."""

from models.config.settings import Settings
from models.store.runs import RunState
from models.store.schema import open_database
from producer.kinds.solve.advised import Advised
from producer.kinds.solve.answers import answers_of
from producer.kinds.solve.drafting import draft
from producer.run_options import Endpoint
from tests.support.inline import InlineRun
from tests.sweep.support import CONTEXT
from worker.kinds import planner_for
from worker.kinds.sweep.design import Batch


def advice_of(swept, state=RunState.DONE, number=None):
    swept.state = state
    return Advised.of(swept, number)


def drafted(path, advised=None, **flags):
    return draft(
        CONTEXT, path, flags if advised else {"model": "simulator"} | flags, Endpoint(), None, advised
    )


def items_of(made):
    (items,) = made.items.values()
    return items


def questions(folder, count):
    path = folder / "questions.txt"
    path.write_text("".join(f"What is {number} + 0?\n" for number in range(1, count + 1)))
    return path


class Solved:
    """A finished solve, which also serves as the `StoredRun` of itself. Its ledger is empty."""

    id = "solved"

    def __init__(self, answer, path, advised=None, **flags):
        self.draft, self._folder = drafted(path, advised, **flags), path.parent
        self.spec, self.inline = (
            self.draft.spec,
            InlineRun(planner_for(self.draft.spec), answer, self.draft.items),
        )
        self.inline.run()
        self.items, self.results = self.inline.items, self.inline.results
        (self.sweep,) = Batch.of(self.spec).sweeps
        self.requests = [call.request for _, call in self.inline.asked]

    def material(self):
        return self.draft.material

    @property
    def answers(self):
        self.database = open_database(Settings(results_dir=self._folder))
        return answers_of(self)
