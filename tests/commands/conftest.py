import os

import pytest


@pytest.fixture
def here(cli, monkeypatch):
    """This process works where `cli` does."""
    monkeypatch.chdir(cli.folder)
    monkeypatch.setattr(os, "environ", dict(cli.env))
