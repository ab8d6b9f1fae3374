"""Has lm-eval write a log of each kind that an import must read. `benchmarks/real_logs.py` runs it."""

import json
import sys
from pathlib import Path

from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

URL = sys.argv[1]
SUMS = {
    "task": "sums",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "sums.jsonl"}},
    "test_split": "test",
    "fewshot_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "Question: {{input}}\nAnswer:",
    "doc_to_target": "Add them.\n#### {{target}}",
    "generation_kwargs": {"until": [], "do_sample": True, "temperature": 0.7, "max_gen_toks": 500},
    "metric_list": [{"metric": "exact_match", "regexes_to_ignore": ["(?s).*#### "]}],
}
STRICT = {"function": "regex", "regex_pattern": r"ANSWER: (\d+)"}
LAST = {"function": "regex", "regex_pattern": r"(\d+)", "group_select": -1}
FIRST, VOTE = {"function": "take_first"}, {"function": "majority_vote"}


def filters(**steps):
    return {"filter_list": [{"name": name, "filter": each} for name, each in steps.items()]}


def log(folder, task, name="small", **settings):
    tracker = EvaluationTracker(output_path=f"lm-eval/{folder}")
    usual = {
        "model": "local-chat-completions",
        "model_args": {"model": name, "base_url": f"{URL}/chat/completions"},
        "apply_chat_template": True,
        "task_manager": TaskManager(include_defaults=False),
    }
    results = simple_evaluate(
        tasks=[task],
        bootstrap_iters=0,
        evaluation_tracker=tracker,
        **usual | settings,
    )
    samples = results.pop("samples")
    results["pretty_env_info"] = None  # It describes the machine.
    tracker.save_results_aggregated(results=results, samples=samples)
    for each, rows in samples.items():
        tracker.save_results_samples(task_name=each, samples=rows)


for model in ("small", "acme/large"):
    log("models", SUMS | filters(strict=[STRICT, FIRST], flexible=[LAST, FIRST]), model, num_fewshot=1)
log("repeats", SUMS | {"repeats": 4} | filters(first=[STRICT, FIRST], vote=[STRICT, VOTE, FIRST]))
PARTS = {name: SUMS | {"task": name} | filters(strict=[STRICT, FIRST]) for name in ("sums_a", "sums_b")}
Path("tasks").mkdir(exist_ok=True)
for name, config in (PARTS | {"arithmetic": {"group": "arithmetic", "task": [*PARTS]}}).items():
    Path("tasks", f"{name}.yaml").write_text(json.dumps(config))
log("group", "arithmetic", task_manager=TaskManager(include_path="tasks", include_defaults=False))
# The simulator gives no likelihoods and takes no bare prompt, so lm-eval's own dummy model answers these.
DUMMY = {"model": "dummy", "model_args": "", "apply_chat_template": False}
log("plain", SUMS, **DUMMY)
CHOICES = {"doc_to_choice": ["odd", "even"], "doc_to_target": 0, "metric_list": [{"metric": "acc"}]}
log("likelihood", SUMS | CHOICES | {"output_type": "multiple_choice", "generation_kwargs": None}, **DUMMY)
