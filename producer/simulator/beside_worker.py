"""The simulator that a worker starts for `--model simulator`."""

from functools import partial

from models.store.database import Database
from producer.simulator import lean, optimize, paper, search, sweep, writing
from producer.simulator.answer_keys import AnswerKeys
from producer.simulator.server import Simulator


def start(database: Database) -> str:
    """Starts the simulator, and returns its address."""
    answers = partial(sweep.script, find_key=AnswerKeys(database).find)
    scripts = (optimize.script, lean.script, paper.script, writing.script, search.script, answers)
    return Simulator(scripts=scripts).start().url
