"""Anthropic's Messages API, streamed."""

from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Usage
from models.frozen import Json
from worker.providers import caching, chat, counts, http
from worker.providers.base import Attempt
from worker.providers.transcript import Transcript

VERSION = "2026-10-21"  # Refuses `temperature`, so none is ever sent.
FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")  # Categories, when nothing was written.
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
    asked_for_an_hour = False
    _began_a_block = False  # Hidden thinking is a block with no text.
    _refusal_category: str | None = None

    @property
    def generated(self) -> bool:
        return self._began_a_block

    def take(self, event: Json) -> bool:
        match event.get("type"):
            case "content_block_start" | "content_block_delta":
                part = event.get("delta") or event["content_block"]
                self._began_a_block = True
                self.add(self.reasoning, part.get("thinking", ""))
                self.add(self.text, part.get("text", ""))
            case "message_start":
                self.model, self.raw_usage = event["message"].get("model"), event["message"].get("usage")
                if isinstance(self.raw_usage, dict):  # A placeholder, never to be taken for the total.
                    self.raw_usage.pop("output_tokens", None)
            case "message_delta":
                if reason := event["delta"].get("stop_reason"):
                    self.end(reason)
                if reason == "refusal":
                    self._refuse((event["delta"].get("stop_details") or {}).get("category"))
                self.raw_usage = (self.raw_usage or {}) | chat.given(event.get("usage") or {})
            case "error":
                self.fail(event["error"])
                return True
            case "message_stop":
                return True
        return False

    def _refuse(self, category: str | None) -> None:
        self.finish, self._refusal_category = Finish.REFUSAL, category
        if category:
            self.end(f"refusal: {category}")

    def count(self, raw: Json) -> Usage:
        counted = usage(raw)
        refused_at_once = self.finish is Finish.REFUSAL and not self.generated and counted.output <= 1
        if refused_at_once and self._refusal_category in FREE_REFUSALS:
            return Usage()
        if self.asked_for_an_hour and not raw.get("cache_creation"):  # A gateway has dropped the split.
            return counted.model_copy(update={"cache_write_1h": counted.cache_write})
        return counted


def _prompt(messages: list[Json]) -> Json:
    """The messages as lists of blocks, with the system's in a field of their own."""
    system: list[Json] = []
    turns: list[Json] = []
    for message in messages:
        content = message["content"]
        blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
        if message["role"] == "system":
            system += blocks
        else:
            turns.append(message | {"content": blocks})
    return chat.given({"system": system or None, "messages": turns})


def _thinking(name: str, effort: str) -> Json:
    if effort == SERVER_DEFAULT:
        return {}
    if effort == OFF:
        return {"thinking": {"type": OFF_SWITCHES.get(name, "disabled")}}
    return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config": {"effort": effort}}


def call(attempt: Attempt) -> Reply:
    name, request, transcript = attempt.model.name, attempt.request, _Messages(attempt)
    mark = caching.claude_mark(attempt.model)
    transcript.asked_for_an_hour = "ttl" in mark["cache_control"] and any(m.shared for m in request.messages)
    body = {"model": name, "max_tokens": request.max_tokens, "stream": True}
    body |= _prompt(caching.marked_messages(request, mark)) | _thinking(name, request.effort)
    headers = chat.given({"anthropic-version": VERSION, "x-api-key": attempt.key})
    with caching.one_writer(attempt) as transcript.on_begun:
        return transcript.stream(http.versioned(attempt, "/messages"), headers, body)
