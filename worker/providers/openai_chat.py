"""OpenAI's chat completions, and any server that imitates them."""

from models.exchange import Reply
from models.frozen import Json
from models.spec import has_cache_breakpoints
from worker.providers import caching, chat
from worker.providers.base import Attempt, CallFailed

OPENAI = "https://api.openai.com/v1"
NEW_CAP = "max_completion_tokens"

# OpenAI refuses `max_tokens`, but many imitators ignore its successor and would run past the dollar cap.
# So an address gets the old name until it asks for the new one.
_wants_new_cap = {OPENAI}


def call(attempt: Attempt) -> Reply:
    request = attempt.request
    fields: Json = {"reasoning_effort": chat.effort(request)}
    if attempt.base_url == OPENAI:
        fields["service_tier"] = "default"  # A project's own default may be a dearer tier than we price.
        if has_cache_breakpoints(attempt.model.name):
            fields["messages"] = caching.marked_messages(request, caching.OPENAI_MARK)
            fields |= caching.openai_options(request)
    if attempt.base_url not in _wants_new_cap:
        try:
            return chat.OpenChat(attempt).ask(fields)
        except CallFailed as failure:
            if not (failure.unbilled and NEW_CAP in str(failure)):
                raise
        _wants_new_cap.add(attempt.base_url)
    return chat.OpenChat(attempt).ask(fields | {"max_tokens": None, NEW_CAP: request.max_tokens})
