"""The backend for llama.cpp's `llama-server`."""

from models.exchange import Reply
from models.frozen import Json
from worker.providers import chat, http, open_models
from worker.providers.base import Access, Attempt


class _Llama(chat.Chat):
    def reply(self) -> Reply:
        """The reply with inline thinking split off, even beside a reasoning field: a budget can leak it."""
        return chat.split_thinking(super().reply())

    def take(self, event: Json) -> bool:
        if event.get("usage") and "cache_n" in event.get("timings", {}):  # Older builds say it only here.
            event["usage"].setdefault("prompt_tokens_details", {"cached_tokens": event["timings"]["cache_n"]})
        return super().take(event)


def rendered(access: Access, turns: Json) -> str:
    """The prompt that the chat template makes of a request."""
    return str(open_models.ask_server(access, "/apply-template", turns, "prompt"))


def _ask(attempt: Attempt) -> Reply:
    settings, thought = open_models.template_settings(attempt), attempt.request.forced_thinking
    if thought is None:
        return _Llama(attempt).ask(settings)
    # Asked to continue a chat turn, the server would put an empty block of thinking before ours.
    prompt = rendered(attempt, {"messages": chat.messages(attempt)} | settings)
    fields = {"messages": None, "prompt": open_models.after_thinking(prompt, thought)}
    return _Llama(attempt).ask(fields, http.versioned(attempt, "/completions"))


def call(attempt: Attempt) -> Reply:
    def tokens(text: str) -> int:
        return len(open_models.ask_server(attempt, "/tokenize", {"content": text}, "tokens"))

    return open_models.completed(attempt, _ask(attempt), tokens)
