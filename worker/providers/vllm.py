"""The backend for vLLM. It reports cached tokens only when started with `--enable-prompt-tokens-details`."""

from models.exchange import Reply
from worker.providers import chat, http, open_models
from worker.providers.base import Attempt


def call(attempt: Attempt) -> Reply:
    settings, thought = open_models.template_settings(attempt), attempt.request.forced_thinking
    if thought is None:
        return chat.OpenChat(attempt).ask(settings | {"reasoning_effort": open_models.level(attempt)})
    # Asked to continue a chat turn, most templates drop the thinking or put an empty block before it.
    turns = {"messages": chat.messages(attempt), "add_generation_prompt": True} | settings
    tokens = open_models.ask_server(attempt, "/tokenize", turns, "tokens")
    prompt = open_models.ask_server(attempt, "/detokenize", {"tokens": tokens}, "prompt")
    fields = {
        "messages": None,
        "prompt": open_models.after_thinking(prompt, thought),
        "add_special_tokens": False,  # The template has already put in the opening token.
    }
    return chat.OpenChat(attempt).ask(fields, http.versioned(attempt, "/completions"))
