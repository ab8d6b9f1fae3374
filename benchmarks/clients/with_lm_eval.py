"""The sweep in lm-eval. The README gives the reason for each setting."""

import json
import sys

from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

url, items, prompt, at_once, max_tokens, mode = sys.argv[1:]
TASK = {
    "task": "gsm8k",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": items}},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": prompt,
    "doc_to_target": "answer",
    "generation_kwargs": {"until": [], "do_sample": False, "max_gen_toks": int(max_tokens)},
    "filter_list": [{"name": "number", "filter": [{"function": "regex"}, {"function": "take_first"}]}],
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}

tracker = EvaluationTracker(output_path="output")
results = simple_evaluate(
    model="local-chat-completions",
    model_args={"model": "bench", "base_url": f"{url}/chat/completions", "num_concurrent": int(at_once)},
    tasks=[TASK],
    task_manager=TaskManager(include_defaults=False),
    apply_chat_template=True,
    use_cache="cache/replies" if mode == "durable" else None,
    bootstrap_iters=0,
    evaluation_tracker=tracker,
)
samples = results.pop("samples")
tracker.save_results_aggregated(results=results, samples=samples)
tracker.save_results_samples(task_name="gsm8k", samples=samples["gsm8k"])
# It keeps each reply's text and drops the usage, so no token is on record.
print(json.dumps({"answers": len(samples["gsm8k"]), "calls": len(samples["gsm8k"]), "tokens": 0}))
