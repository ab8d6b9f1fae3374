"""The backend for DeepSeek's chat API. It thinks unless told not to, so the switch is always sent."""

from models.exchange import OFF, SERVER_DEFAULT, Reply, Request
from models.frozen import Json
from worker.providers import chat
from worker.providers.base import Attempt
from worker.providers.batches.openai import OpenAIBatches


def _fields(request: Request) -> Json:
    thinks = request.effort != OFF
    switch = {"type": "enabled" if thinks else "disabled"}
    return {
        "thinking": None if request.effort == SERVER_DEFAULT else switch,
        "reasoning_effort": chat.effort(request) if thinks else None,
    }


def call(attempt: Attempt) -> Reply:
    return chat.Chat(attempt).ask(_fields(attempt.request))


class SimulatorBatches(OpenAIBatches):
    """The simulator's batches. DeepSeek itself has none."""

    TRANSCRIPT = chat.Chat

    def body(self, attempt: Attempt) -> Json:
        return chat.body(attempt, _fields(attempt.request))


BATCHES = SimulatorBatches
