"""What the servers of open models share: settings for the chat template, and budget forcing."""

from dataclasses import replace
from typing import Any

from models.exchange import OFF, SERVER_DEFAULT
from models.frozen import Json
from worker.providers import chat, http
from worker.providers.base import Attempt, CallFailed

SWITCH_ONLY = {SERVER_DEFAULT, OFF, "high"}  # The efforts of a model that has no levels: `high` means on.
# How a family of models writes a finished thought, by the way its template ends a prompt.
THOUGHT_FORMATS = {
    "<think>\n": "{}\n</think>\n\n",  # Qwen3.5 and later, R1-Distill
    "<think>": "{}</think>",  # DeepSeek-V4, GLM
    "<|start|>assistant": (  # gpt-oss
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>"
    ),
    "<|turn>model\n": "<|channel>thought\n{}\n<channel|>",  # Gemma 4
    "[/INST]": "[THINK]{}[/THINK]",  # Mistral
    "": "<think>\n{}\n</think>\n\n",  # Qwen3, and any other
}


def level(attempt: Attempt) -> str | None:
    """The effort to send by name, if the model has levels. A template raises on a name that it lacks."""
    effort = attempt.request.effort
    has_levels = not SWITCH_ONLY.issuperset(attempt.model.efforts)
    return effort if has_levels and effort not in (OFF, SERVER_DEFAULT) else None


def template_settings(attempt: Attempt) -> Json:
    """The request fields that set thinking through the chat template. Templates name the switch two ways."""
    if attempt.request.effort == SERVER_DEFAULT:
        return {}
    switch = dict.fromkeys(("enable_thinking", "thinking"), attempt.request.effort != OFF)
    return {"chat_template_kwargs": switch | chat.given({"reasoning_effort": level(attempt)})}


def ask_server(attempt: Attempt, path: str, body: Json, field: str) -> Any:
    """One field of the answer from a path beside `/v1`. Such paths generate nothing, and so cost nothing."""
    model = attempt.model
    root = replace(attempt, model=model.model_copy(update={"base_url": attempt.base_url.removesuffix("/v1")}))
    try:
        with http.well_formed(attempt):
            return http.fetch(root, "POST", path, http.bearer(attempt), {"model": model.name} | body)[field]
    except CallFailed as failure:
        failure.unbilled = True
        raise


def after_thinking(prompt: str, thought: str) -> str:
    """A rendered prompt, continued with a finished thought, so that the model goes on to its answer."""
    ending = next(ending for ending in THOUGHT_FORMATS if prompt.endswith(ending))
    return prompt + THOUGHT_FORMATS[ending].format(thought.strip())
