"""vLLM. It reports cached tokens only when started with `--enable-prompt-tokens-details`."""

from models.exchange import Reply
from worker.providers import chat
from worker.providers.base import Attempt
from worker.providers.local import LocalChat


def call(attempt: Attempt) -> Reply:
    return LocalChat(attempt).ask({"reasoning_effort": chat.effort(attempt.request)})
