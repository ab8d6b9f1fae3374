"""What a test needs from the machine, and how it waits."""

import os
import shutil
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def lacking(reason):
    """Skips on a user's machine; in CI everything must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or lacking(f"{name} is not on the path")


def public_data(name):
    """A public data set, which is not part of the project."""
    path = Path(os.environ.get("PROOFMILL_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is absent; PROOFMILL_TEST_DATA names its parent folder")
    return path


def opt_in(variable):
    return os.environ.get(variable) or pytest.skip(f"opt-in: set {variable}")


def wait_for(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.02)
    return value
