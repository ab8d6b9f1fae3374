from functools import partial

import pytest

from tests.papers.desk import Desk
from worker.kinds import planner_for


@pytest.fixture
def desk_with(rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("worker.engine.plans.planner_for", planner_for)
    return partial(Desk, rig)


@pytest.fixture
def desk(desk_with):
    return desk_with()
