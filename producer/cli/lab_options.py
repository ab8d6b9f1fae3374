"""The options that say how much the roles may compute."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

MAX_EXPERIMENTS = 50
MAX_PROGRAM_SECONDS = 3_600


def lab_options(command: F) -> F:
    experiments = click.option(
        "--experiments",
        type=click.IntRange(0, MAX_EXPERIMENTS),
        help="Programs a role may try in one task.  [default: 5]",
    )
    seconds = click.option(
        "--program-seconds",
        type=click.IntRange(1, MAX_PROGRAM_SECONDS),
        help="Time limit of a model's program.  [default: 60]",
    )
    return experiments(seconds(command))
