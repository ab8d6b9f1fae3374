"""Sweeps that run in memory, from the same choices that the command takes."""

from decimal import Decimal
from types import SimpleNamespace

from models.config.file import Config
from models.config.settings import Settings
from models.exchange import Finish, Reply, Usage
from models.store.schema import open_database
from producer.context import Context
from producer.kinds.sweep.analysis.pipeline import analyse_results
from producer.kinds.sweep.drafting import draft
from producer.kinds.sweep.options.choices import gather
from producer.kinds.sweep.revising.extending import revise
from producer.run_options import Endpoint
from tests.support.inline import InlineRun
from worker.kinds.sweep import countdown
from worker.kinds.sweep.design import Batch
from worker.kinds.sweep.planner import SweepPlanner

MODELS = {"local": {"api": "llama.cpp", "free": True}}
CONTEXT = Context(Settings(), Config.model_validate({"models": MODELS}))


def drafted(batch=None, **flags):
    flags = flags if batch else {"model": "simulator"} | flags
    return draft(CONTEXT, gather(flags, batch), Endpoint())


def reply(text, output=100, finish=Finish.STOP, **fields):
    return Reply(text=text, finish=finish, usage=Usage(miss=50, output=output), **fields)


def item_of(call):
    return call.note["item"]


def solved(call):
    item = item_of(call)
    numbers = item.get("numbers")
    return f"#### {countdown.solve(numbers, int(item['reference'])) if numbers else item['reference']}"


def arithmetic(folder, items):
    """A data file whose item N has the id N and the answer N."""
    path = folder / "problems.csv"
    rows = (f"What is {number} + 0?,{number}\n" for number in range(1, items + 1))
    path.write_text("question,answer\n" + "".join(rows))
    return path


class Swept:
    """A finished sweep, which also serves as the `StoredRun` of itself."""

    id = "test"
    simulated = True
    spent = Decimal(0)

    def __init__(self, answer, order=0, **flags):
        self.draft = drafted(**flags)
        self.spec, self.title = self.draft.spec, self.draft.title
        self.inline = InlineRun(SweepPlanner(self.spec), answer, self.draft.items, seed=order)
        self.conclusion = self.inline.run()
        self.item, self.items, self.results = self.inline.item, self.inline.items, self.inline.results

    def extend(self, **given):
        """The calls that the extension bought."""
        before = len(self.calls)
        revision = revise(CONTEXT, self, given)
        self.spec, self.inline.bulk = revision.spec, self.inline.bulk | revision.items
        self.inline.planner = SweepPlanner(self.spec)
        self.inline.run()
        return self.calls[before:]

    @property
    def calls(self):
        return [call for _, call in self.inline.asked]

    @property
    def analysis(self):
        return analyse_results(self, Batch.of(self.spec), self.results())

    @property
    def result(self):
        (result,) = self.analysis.sweeps
        return result

    @property
    def advice(self):
        (ranking,) = self.analysis.comparisons
        return " ".join(ranking.recommendation.sentences)

    def stored(self, folder):
        """A stand-in for the stored run, whose database holds no reply."""
        return SimpleNamespace(id=self.id, database=open_database(Settings(results_dir=folder)))

    @property
    def arms(self):
        return {arm.arm: arm for arm in self.result.arms}
