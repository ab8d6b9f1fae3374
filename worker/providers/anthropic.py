"""Anthropic's Messages API, streamed."""

from models.exchange import OFF, SERVER_DEFAULT, Finish, Message, Reply, Usage
from models.frozen import Json
from worker.providers import chat, counts, http
from worker.providers.base import Attempt
from worker.providers.transcript import Transcript

VERSION = "2026-10-21"  # Refuses `temperature`, so none is ever sent.
MAX_CACHE_MARKS = 4
OFF_SWITCHES = {"claude-sonnet-5-5": "between_tools"}  # Models that refuse "disabled".
FINISHES = {
    "end_turn": Finish.STOP,
    "stop_sequence": Finish.STOP,
    "max_tokens": Finish.LENGTH,
    "refusal": Finish.REFUSAL,
    "model_context_window_exceeded": Finish.CONTEXT_OVERFLOW,
}


def usage(raw: Json) -> Usage:
    written = counts.optional(raw, "cache_creation_input_tokens")
    return Usage(
        hit=counts.optional(raw, "cache_read_input_tokens"),
        miss=counts.tokens(raw["input_tokens"]),
        cache_write=written,
        cache_write_1h=min(written, counts.optional(raw, "cache_creation", "ephemeral_1h_input_tokens")),
        output=counts.tokens(raw["output_tokens"]),
        reasoning=counts.optional(raw, "output_tokens_details", "thinking_tokens"),
    )


class _Messages(Transcript):
    FINISHES = FINISHES

    def take(self, event: Json) -> bool:
        match event.get("type"):
            case "content_block_start" | "content_block_delta":
                part = event.get("delta") or event["content_block"]
                self.add(self.reasoning, part.get("thinking", ""))
                self.add(self.text, part.get("text", ""))
            case "message_start":
                self.model, self.raw_usage = event["message"].get("model"), event["message"].get("usage")
                if isinstance(self.raw_usage, dict):  # A placeholder, never to be taken for the total.
                    self.raw_usage.pop("output_tokens", None)
            case "message_delta":
                if reason := event["delta"].get("stop_reason"):
                    self.end(reason)
                self.raw_usage = (self.raw_usage or {}) | chat.given(event.get("usage") or {})
            case "error":
                self.fail(event["error"])
                return True
            case "message_stop":
                return True
        return False

    def count(self, raw: Json) -> Usage:
        return usage(raw)


def _blocks(message: Message, *, marked: bool) -> list[Json]:
    """The API refuses a block of nothing but white space."""
    shared, rest = message.content[: message.shared], message.content[message.shared :]
    if not (marked and shared.strip()):
        return [{"type": "text", "text": message.content}]
    mark = {"type": "text", "cache_control": {"type": "ephemeral"}}
    if not rest.strip():
        return [mark | {"text": message.content}]
    return [mark | {"text": shared}, {"type": "text", "text": rest}]


def _prompt(messages: tuple[Message, ...]) -> Json:
    marked = [place for place, message in enumerate(messages) if message.shared][-MAX_CACHE_MARKS:]
    system: list[Json] = []
    turns: list[Json] = []
    for place, message in enumerate(messages):
        blocks = _blocks(message, marked=place in marked)
        if message.role == "system":
            system += blocks
        else:
            turns.append({"role": message.role, "content": blocks})
    return chat.given({"system": system or None, "messages": turns})


def _thinking(name: str, effort: str) -> Json:
    if effort == SERVER_DEFAULT:
        return {}
    if effort == OFF:
        return {"thinking": {"type": OFF_SWITCHES.get(name, "disabled")}}
    return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": effort}}


def call(attempt: Attempt) -> Reply:
    name, request = attempt.model.name, attempt.request
    body = {"model": name, "max_tokens": request.max_tokens, "stream": True}
    body |= _prompt(request.messages) | _thinking(name, request.effort)
    headers = chat.given({"anthropic-version": VERSION, "x-api-key": attempt.key})
    return _Messages(attempt).stream(http.versioned(attempt, "/messages"), headers, body)
