"""The sweep in Inspect AI. The README gives the reason for each setting."""

import json
import sys

from inspect_ai import Task, eval_set, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.log import list_eval_logs, read_eval_log_sample_summaries
from inspect_ai.scorer import match
from inspect_ai.solver import generate, prompt_template

url, items, prompt, at_once, max_tokens, mode = sys.argv[1:]
durable = mode == "durable"


@task
def gsm8k() -> Task:
    return Task(
        dataset=json_dataset(items, FieldSpec(input="question", target="answer"), auto_id=True),
        solver=[prompt_template(prompt.replace("{{ question }}", "{prompt}")), generate()],
        scorer=match(numeric=True),
    )


succeeded, [log] = eval_set(
    gsm8k(),
    log_dir="logs",
    model="openai-api/bench/bench",
    model_base_url=url,
    model_args={"api_key": "none"},
    max_connections=int(at_once),
    max_tokens=int(max_tokens),
    display="none",
    score_display=False,
    ctl_server=False,
    log_model_api=False,
    log_realtime=durable,
    retry_cleanup=False,
)
assert succeeded, log.error
calls, tokens = (
    log.results.completed_samples,
    sum(each.total_tokens for each in log.stats.model_usage.values()),
)
if durable:  # Usage counts as on record if any log of any attempt has it.
    samples = (sample for file in list_eval_logs("logs") for sample in read_eval_log_sample_summaries(file))
    bills = {sample.uuid: usage.total_tokens for sample in samples for usage in sample.model_usage.values()}
    calls, tokens = len(bills), sum(bills.values())
print(json.dumps({"answers": log.results.completed_samples, "calls": calls, "tokens": tokens}))
