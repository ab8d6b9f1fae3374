"""The examples, and an optimization on the real engine and sandbox in one process."""

import json
from dataclasses import replace

from models.config.file import Config
from models.spec import Kind, RunSpec
from models.store import documents, runs
from producer.context import Context
from producer.kinds.optimize.findings import OptimizeFindings
from producer.kinds.optimize.steering import revise
from producer.simulator.script import ScriptedReply
from tests.engine.rig import TERMS
from tests.support.needs import ROOT
from worker.kinds.optimize.params import OptimizeParams
from worker.proof.roles.cast import Cast, Role, RoleSettings
from worker.tools import ON_A_CORE

EXAMPLES = ROOT / "examples" / "optimize"
# 26 circles of radius 1/20, which touch their neighbours and the sides.
TOUCHING = [[(2 * (at % 10) + 1) * 5 / 100, (2 * (at // 10) + 1) * 5 / 100, 0.05] for at in range(26)]
AT_MOST_100 = "def score(data):\n    assert data <= 100\n    return data\n"


def circles(first):
    """The touching circles as JSON, with this text for the first."""
    return f"[{first}, {json.dumps(TOUCHING[1:])[1:]}"


def reply(code, idea="An idea."):
    return f"{idea}\n\n```python\n{code}\n```"


def saying(code):
    return lambda asked: ScriptedReply(reply(code))


def spec(model=None, context=100_000, **settings):
    part = RoleSettings(model="mine", effort="off", light_effort="off", max_tokens=1000, context=context)
    cast = Cast(parts=dict.fromkeys((Role.EXPLORER, Role.FORMALIZER, Role.HUNTER), (part,)))
    usual = {"problem": "Find a large number.", "verifier": AT_MOST_100, "explorers": 2, "reruns": 0}
    params = OptimizeParams(cast=cast, **usual | settings)
    models = {"mine": model} if model else {}
    return RunSpec(kind=Kind.OPTIMIZE, models=models, tools=ON_A_CORE, params=params.stored())


def start(rig, model, terms=None, material=None, **settings):
    run_id = runs.new_id()
    with rig.database.write() as tx:
        runs.create(
            tx, run_id, "toy", spec(model, **settings), replace(TERMS, winds_down=True, **terms or {})
        )
        documents.store(tx, run_id, "material", material or {})
    return run_id


def found(rig, run_id):
    return OptimizeFindings.of(rig.run(run_id))


def resume(rig, run_id, terms=None, **given):
    revision = revise(Context(rig.settings, Config()), rig.run(run_id), given)
    return rig.resume(run_id, revision.spec, **terms or {})
