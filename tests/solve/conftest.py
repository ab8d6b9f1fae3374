from tests.sweep.conftest import run  # noqa: F401
