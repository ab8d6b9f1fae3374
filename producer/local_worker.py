"""What a worker started from this command line has to offer."""

from models.settings import environment
from worker.engine.abilities import Abilities


def _start_simulator() -> str:
    from producer.simulator.server import Simulator

    return Simulator().start().url


def local_abilities() -> Abilities:
    return Abilities(environment(), on_demand={"PROOFMILL_SIMULATOR_URL": _start_simulator})
