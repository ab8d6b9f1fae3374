"""llama.cpp's `llama-server`."""

from dataclasses import replace

from models.exchange import Reply
from models.frozen import Json
from worker.providers import chat, http
from worker.providers.base import Attempt, CallFailed
from worker.providers.transcript import well_formed


class _Llama(chat.Chat):
    def reply(self) -> Reply:
        """Even beside a reasoning field: a server-side thinking budget can leak thought into the answer."""
        return chat.split_thinking(super().reply())

    def take(self, event: Json) -> bool:
        if event.get("usage") and "cache_n" in event.get("timings", {}):  # Older builds say it only here.
            event["usage"].setdefault("prompt_tokens_details", {"cached_tokens": event["timings"]["cache_n"]})
        return super().take(event)


def _rendered(attempt: Attempt) -> str:
    """The prompt in the model's own template, up to where the model would begin to think."""
    model, request = attempt.model, attempt.request
    root = replace(attempt, model=model.model_copy(update={"base_url": attempt.base_url.removesuffix("/v1")}))
    body = {"model": model.name, "messages": chat.messages(request)} | chat.template_switch(request)
    try:
        with (
            http.exchange(root, "POST", "/apply-template", http.bearer(attempt), body) as response,
            well_formed(attempt),
        ):
            prompt: str = http.document(response)["prompt"]
            return prompt.removesuffix(f"{chat.THINK}\n")
    except CallFailed as failure:
        failure.unbilled = True  # Nothing is generated in this step.
        raise


def call(attempt: Attempt) -> Reply:
    request = attempt.request
    if request.forced_thinking is None:
        return _Llama(attempt).ask(chat.template_switch(request))
    # Asked to continue a chat turn, the server would put an empty block of thinking before ours.
    prompt = _rendered(attempt) + chat.closed_thinking(request.forced_thinking)
    path = http.versioned(attempt, "/completions")
    return _Llama(attempt).ask({"messages": None, "prompt": prompt}, path)
