"""Has Inspect AI write a log of each kind that an import must read. `benchmarks/real_logs.py` runs it."""

import os
import sys

from inspect_ai import Task, eval, eval_set
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import choice, includes, match, model_graded_fact
from inspect_ai.solver import generate, multiple_choice, solver, system_message

SMALL, LARGE = "openai-api/sim/small", "openai-api/sim/large"
BRIEF = "Work it out step by step, and end with the result. " * 6  # Long enough to be cached.
os.environ |= {"SIM_BASE_URL": sys.argv[1], "SIM_API_KEY": "none", "INSPECT_CACHE_DIR": "cache"}
QUIET = {"display": "none", "log_realtime": False, "ctl_server": False, "log_model_api": False}
# A traceback would put the paths of this machine in a log.
for module in ("inspect_ai.log._log", "inspect_ai.model._model"):
    sys.modules[module].format_traceback = lambda *_: ("", "")


def sums(*more, **settings):
    usual = {"solver": [system_message(BRIEF), generate()], "scorer": match(numeric=True)}
    return Task(dataset=[*json_dataset("sums.jsonl"), *more], name="sums", **usual | settings)


def log(folder, task, model=SMALL, **settings):
    eval(task, model=model, log_dir=f"inspect/{folder}", max_samples=1, **QUIET | settings)


@solver
def killed_at(item):
    async def solve(state, generate):
        return os._exit(0) if state.sample_id == item else await generate(state)

    return solve


log("models", sums(scorer=[match(numeric=True), includes()]), [SMALL, LARGE], epochs=4, max_tasks=1)
log("json", sums(solver=[system_message("Be brief."), generate()]), epochs=2, limit=2, log_format="json")
log("efforts", sums(config=GenerateConfig(reasoning_effort="low")), "openai-api/sim/gpt-5")
log("efforts", sums(config=GenerateConfig(reasoning_effort="high")), "openai-api/sim/gpt-5")
log("judged", sums(scorer=model_graded_fact()))
REFUSED, LONG = Sample("Refuse this.", target="1", id="refused"), Sample("Go on.", target="1", id="long")
log("faults", sums(REFUSED, LONG), fail_on_error=False, max_tokens=200)
log("limit", sums(), token_limit=20)
log("stopped", sums(REFUSED, LONG))
ONCE = Sample("Refuse once.", target="1", id="once")
RETRY = {"retry_wait": 0.01, "retry_cleanup": False, "max_samples": 1}
eval_set(sums(ONCE), "inspect/retried", model=SMALL, **RETRY | QUIET)
for _ in range(2):
    log("cached", sums(solver=generate(cache=True)))
COLOURS = [
    Sample(f"Which is the colour of {what}?", choices=["red", "green", "blue"], target=key, id=what)
    for what, key in (("blood", "A"), ("grass", "B"), ("the sky", "C"))
]
log("choice", Task(dataset=COLOURS, name="colours", solver=multiple_choice(), scorer=choice()))
log("shuffled", Task(dataset=COLOURS, name="colours", solver=multiple_choice(shuffle=True), scorer=choice()))
log("killed", sums(solver=killed_at("q4")), log_buffer=1)
