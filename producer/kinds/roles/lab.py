"""The options that say how much the roles may compute."""

from worker.proof.roles.setup import EXPERIMENTS, Lab
from worker.tools.sandbox.libraries import SECONDS


def lab_for(experiments: int | None, seconds: int | None) -> Lab:
    return Lab(experiments=EXPERIMENTS if experiments is None else experiments, seconds=seconds or SECONDS)
