"""OpenAI's chat completions, and any server that imitates them."""

from models.delivery import Delivery
from models.exchange import Reply
from models.frozen import Json
from models.spec import has_cache_breakpoints
from worker.providers import caching, chat
from worker.providers.base import Attempt, CallFailed, Remedy
from worker.providers.batches.openai import OpenAIBatches

OPENAI = "https://api.openai.com/v1"
NEW_CAP = "max_completion_tokens"

# OpenAI refuses `max_tokens`, but many imitators ignore its successor and would run past the dollar cap.
# So an address gets the old name until it asks for the new one.
_wants_new_cap = {OPENAI}
OLLAMA_SMALLEST_CONTEXT = 2048  # Of its defaults, in tokens.


class _AnyChat(chat.OpenChat):
    """A reply from a server that may be Ollama, which here drops in silence what its context cannot hold."""

    _from_ollama = False

    def take(self, event: Json) -> bool:
        self._from_ollama |= event.get("system_fingerprint") == "fp_ollama"
        return super().take(event)

    def conclude(self, trouble: CallFailed | None = None) -> Reply:
        reply = super().conclude(trouble)
        local = self._from_ollama and self.attempt.model.tariff.free
        if local and reply.usage and reply.usage.input + reply.usage.output >= OLLAMA_SMALLEST_CONTEXT:
            raise CallFailed(
                "This server is Ollama, whose OpenAI-compatible API may have dropped part of the prompt. "
                'Use --api ollama, or api = "ollama" in proofmill.toml.',
                Remedy.PAUSE,
                partial=reply,
            )
        return reply


def _fields(attempt: Attempt) -> Json:
    request = attempt.request
    fields: Json = {"reasoning_effort": chat.effort(request)}
    if attempt.base_url == OPENAI:
        if attempt.delivery is Delivery.STANDARD:
            fields["service_tier"] = "default"  # A project's own default may be a dearer tier than we price.
        if has_cache_breakpoints(attempt.model.name):
            fields["messages"] = caching.marked_messages(attempt, caching.OPENAI_MARKS)
            fields |= caching.openai_options(request)
    if attempt.base_url in _wants_new_cap:
        fields |= {"max_tokens": None, NEW_CAP: request.max_tokens}
    return fields


def _learn(attempt: Attempt, failure: CallFailed) -> bool:
    """Whether the failure asks for the cap's new name, which the address gets from now on."""
    if asks := failure.unbilled and NEW_CAP in str(failure):
        _wants_new_cap.add(attempt.base_url)
    return asks


def call(attempt: Attempt) -> Reply:
    fields = _fields(attempt)
    try:
        return _AnyChat(attempt).ask(fields)
    except CallFailed as failure:
        if NEW_CAP in fields or not _learn(attempt, failure):
            raise
    return _AnyChat(attempt).ask(_fields(attempt))


class ChatBatches(OpenAIBatches):
    TRANSCRIPT = chat.OpenChat
    learn = staticmethod(_learn)

    def body(self, attempt: Attempt) -> Json:
        return chat.body(attempt, _fields(attempt))


BATCHES = ChatBatches
