import pytest

from worker.tools.lean.toolchain import Toolchain


@pytest.fixture
def sound_kernel(monkeypatch):
    """Takes this Lean for one with no known bugs, so that any text reaches the checker."""
    monkeypatch.setattr(Toolchain, "kernel_bugs", False)


@pytest.fixture
def buggy_kernel(monkeypatch):
    monkeypatch.setattr(Toolchain, "kernel_bugs", True)
