"""Ollama. Only its native API takes a context size; elsewhere it may silently drop the start of a prompt."""

from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Usage
from models.frozen import Json
from models.sampling import sampling
from worker.providers import chat, counts, http, open_models
from worker.providers.base import Attempt
from worker.providers.transcript import Transcript

LEVELS = {"low", "medium"}  # A model that lists these takes a level by name; others take only a switch.
IMAGE_HERE = "[img]"  # Without it, Ollama puts an image before the text of its message.


class _Ollama(Transcript):
    FINISHES = {"stop": Finish.STOP, "length": Finish.LENGTH}

    def take(self, event: Json) -> bool:
        if error := event.get("error"):
            self.fail(error)
            return True
        self.model = event.get("model")
        message = event.get("message") or {}
        self.add(self.reasoning, message.get("thinking") or "")
        self.add(self.text, message.get("content") or "")
        if event.get("done"):
            self.end(event.get("done_reason"))
            self.raw_usage = {name: event[name] for name in event if name.endswith(("_count", "_duration"))}
        return self.ended

    def count(self, raw: Json) -> Usage:
        total = counts.optional(raw, "prompt_eval_count")
        hit = counts.optional(raw, "prompt_eval_cached_count")
        return Usage(hit=hit, miss=total - hit, output=counts.tokens(raw["eval_count"]))


def _think(attempt: Attempt) -> bool | str | None:
    effort = attempt.request.effort
    if effort == SERVER_DEFAULT:
        return None
    return effort != OFF and (effort if LEVELS.intersection(attempt.model.efforts) else True)


def _messages(attempt: Attempt) -> list[Json]:
    """The messages, each followed by one for each of its pictures, since Ollama's have no parts."""
    found: list[Json] = []
    for message in attempt.request.messages:
        found.append({"role": message.role, "content": message.content})
        for picture in message.pictures:
            content = f"{picture.caption}\n{IMAGE_HERE}"
            found.append({"role": message.role, "content": content, "images": [attempt.picture(picture.id)]})
    return found


def call(attempt: Attempt) -> Reply:
    model, request = attempt.model, attempt.request
    if attempt.base_url.endswith("/v1"):  # The address that most guides give, of its OpenAI-compatible API.
        attempt.model = model.model_copy(update={"base_url": attempt.base_url.removesuffix("/v1")})
    options = {"num_ctx": model.context, "num_predict": request.max_tokens, **sampling(model, request)}
    body = {
        "model": model.name,
        "messages": _messages(attempt),
        "think": _think(attempt),
        "truncate": False,
        "shift": False,
        "options": chat.given(options),
    }
    reply = _Ollama(attempt).stream("/api/chat", http.bearer(attempt), chat.given(body))
    return open_models.completed(attempt, chat.split_thinking(reply))
