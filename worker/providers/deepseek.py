"""The backend for DeepSeek's chat API. It thinks unless told not to, so the switch is always sent."""

from models.exchange import OFF, SERVER_DEFAULT, Reply
from worker.providers import chat
from worker.providers.base import Attempt


def call(attempt: Attempt) -> Reply:
    request = attempt.request
    thinks = request.effort != OFF
    switch = {"type": "enabled" if thinks else "disabled"}
    return chat.Chat(attempt).ask(
        {
            "thinking": None if request.effort == SERVER_DEFAULT else switch,
            "reasoning_effort": chat.effort(request) if thinks else None,
        }
    )
