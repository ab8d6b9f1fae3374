"""What the servers of open models share: template settings, budget forcing, and gaps in replies."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply
from models.frozen import Json
from worker.providers import chat, http
from worker.providers.base import Access, Attempt, CallFailed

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


def switches(*, thinking: bool, level: str | None) -> Json:
    """The request fields that set thinking through the chat template. Templates name the switch two ways."""
    switch = dict.fromkeys(("enable_thinking", "thinking"), thinking)
    return {"chat_template_kwargs": switch | chat.given({"reasoning_effort": level})}


def template_settings(attempt: Attempt) -> Json:
    effort = attempt.request.effort
    return {} if effort == SERVER_DEFAULT else switches(thinking=effort != OFF, level=level(attempt))


def ask_root(access: Access, path: str, body: Json | None = None) -> Any:
    """The answer from a path below the server's root, whether or not its address ends in `/v1`."""
    model = access.model.model_copy(update={"base_url": access.base_url.removesuffix("/v1")})
    root = Access(model, access.environment, stop=access.stop)
    return http.fetch(root, "GET" if body is None else "POST", path, http.bearer(access), body)


def ask_server(access: Access, path: str, body: Json, field: str) -> Any:
    """One field of the answer from a path beside `/v1`. Such paths generate nothing, and so cost nothing."""
    try:
        with http.well_formed(access):
            return ask_root(access, path, {"model": access.model.name} | body)[field]
    except CallFailed as failure:
        failure.unbilled = True
        raise


def after_thinking(prompt: str, thought: str) -> str:
    """A rendered prompt, continued with a finished thought, so that the model goes on to its answer."""
    ending = next(ending for ending in THOUGHT_FORMATS if prompt.endswith(ending))
    return prompt + THOUGHT_FORMATS[ending].format(thought.strip())


def completed(attempt: Attempt, reply: Reply, tokens: Callable[[str], int] | None = None) -> Reply:
    """The reply with what these servers leave out: how much of it is reasoning, and a full context.

    `tokens` counts a text's tokens. No sum changes, since reasoning is a part of the output.
    """
    if not (usage := reply.usage):
        return reply
    if reply.reasoning and not usage.reasoning:
        reasoning = 0 if reply.text else usage.output
        if tokens and reply.text:
            with suppress(CallFailed, *http.MALFORMED):  # The reply is worth more than this count.
                reasoning = min(tokens(reply.reasoning), usage.output)
        reply = reply.model_copy(update={"usage": usage.model_copy(update={"reasoning": reasoning})})
    if reply.finish is Finish.LENGTH and usage.output < attempt.request.max_tokens:
        why = f"the context was full at {usage.input + usage.output:,} tokens"
        return reply.model_copy(update={"finish": Finish.CONTEXT_OVERFLOW, "finish_raw": why})
    return reply
