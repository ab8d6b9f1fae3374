"""The backend for vLLM. It reports cached tokens only when started with `--enable-prompt-tokens-details`."""

from functools import partial

from models.exchange import Reply
from models.frozen import Json
from worker.providers import chat, http, open_models
from worker.providers.base import Access, Attempt

AS_IT_IS = {"add_special_tokens": False}  # The template has already put in the opening token.


def rendered(access: Access, turns: Json) -> str:
    """The prompt that the chat template makes of a request."""
    tokens = open_models.ask_server(access, "/tokenize", turns | {"add_generation_prompt": True}, "tokens")
    return str(open_models.ask_server(access, "/detokenize", {"tokens": tokens}, "prompt"))


def _tokens(access: Access, text: str) -> int:
    return len(open_models.ask_server(access, "/tokenize", {"prompt": text} | AS_IT_IS, "tokens"))


def _ask(attempt: Attempt) -> Reply:
    settings, thought = open_models.template_settings(attempt), attempt.request.forced_thinking
    if thought is None:
        return chat.OpenChat(attempt).ask(settings | {"reasoning_effort": open_models.level(attempt)})
    # Asked to continue a chat turn, most templates drop the thinking or put an empty block before it.
    turns = {"messages": chat.messages(attempt)} | settings
    prompt = open_models.after_thinking(rendered(attempt, turns), thought)
    # vLLM refuses a cap that is more than the context has left, and the thought may have taken much of it.
    cap = max(1, min(attempt.request.max_tokens, attempt.model.context - _tokens(attempt, prompt)))
    fields = {"messages": None, "prompt": prompt, "max_tokens": cap} | AS_IT_IS
    return chat.OpenChat(attempt).ask(fields, http.versioned(attempt, "/completions"))


def call(attempt: Attempt) -> Reply:
    return open_models.completed(attempt, _ask(attempt), partial(_tokens, attempt))
