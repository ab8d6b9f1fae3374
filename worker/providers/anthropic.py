"""Anthropic's Messages API, streamed or in batches."""

import json
from contextlib import suppress

from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Usage, WebAction
from models.frozen import Json
from worker.providers import caching, chat, counts, http, parts, web
from worker.providers.base import Access, Attempt
from worker.providers.batches.anthropic import AnthropicBatches
from worker.providers.transcript import Transcript

VERSION = "2026-10-21"  # Refuses `temperature`, so none is ever sent.
# Later versions of the tool also run code, in a container that is billed apart.
WEB_SEARCH = {"type": "web_search_20250305", "name": "web_search"}
FREE_REFUSALS = (None, "cyber", "cryptanalysis", "general_harms")  # Categories, when nothing was written.
OFF_SWITCHES = {"claude-sonnet-5-5": "between_tools"}  # Models that refuse "disabled".
FINISHES = {
    "end_turn": Finish.STOP,
    "stop_sequence": Finish.STOP,
    "max_tokens": Finish.LENGTH,
    "refusal": Finish.REFUSAL,
    "pause_turn": Finish.PAUSED,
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
        searches=counts.optional(raw, "server_tool_use", "web_search_requests"),
    )


def _asks_for_an_hour(attempt: Attempt) -> bool:
    lasts = "ttl" in caching.claude_marks(attempt.model).lasting["cache_control"]
    return lasts and caching.reused_length(attempt.request) > 0


def _assembled(start: Json, deltas: list[Json]) -> Json:
    """A streamed block, as a reply that is not streamed would hold it."""
    block = dict(start)
    for name in ("text", "thinking", "signature"):
        if more := "".join(delta.get(name, "") for delta in deltas):
            block[name] = (block.get(name) or "") + more
    if citations := [delta["citation"] for delta in deltas if "citation" in delta]:
        block["citations"] = citations
    with suppress(ValueError, TypeError):  # It has no input, or was cut off in it.
        block["input"] = json.loads("".join(delta.get("partial_json", "") for delta in deltas))
    return block


def _actions(blocks: list[Json], earlier: list[Json]) -> list[WebAction]:
    """The searches and citations in a reply. A search may have been asked for before a pause."""
    queries = {str(each.get("id")): web.field(each.get("input"), "query") for each in earlier + blocks}
    found = []
    for block in blocks:
        if block.get("type") == "web_search_tool_result":
            query, pages = queries.get(str(block.get("tool_use_id"))), block.get("content")
            found.append(web.action("search", query, pages, web.field(pages, "error_code")))
        found += web.cited(block.get("citations"))
    return found


def _before_pause(attempt: Attempt) -> list[Json]:
    blocks: list[Json] = json.loads(attempt.request.paused or "[]")
    return blocks


class _Messages(Transcript):
    FINISHES = FINISHES
    _began_a_block = False  # Hidden thinking is a block with no text.
    _refusal_category: str | None = None

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self._blocks: list[tuple[Json, list[Json]]] = []  # Each with its deltas, if the call may search.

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
                if self.attempt.request.searches:
                    self._keep(part, begins=event["type"] == "content_block_start")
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
            case "message":  # A whole reply, as a batch holds it.
                self.model = event.get("model")
                for block in event["content"]:
                    self.take({"type": "content_block_start", "content_block": block})
                self.take({"type": "message_delta", "delta": event, "usage": event.get("usage")})
                return True
            case "error":
                self.fail(event["error"])
                return True
            case "message_stop":
                return True
        return False

    def _keep(self, part: Json, *, begins: bool) -> None:
        if begins:
            self._blocks.append((part, []))
        elif self._blocks:
            self._blocks[-1][1].append(part)
        # Citations split a text in mid-sentence, so only a search parts two blocks.
        if part.get("type") == "server_tool_use" and any(self.text):
            self.add(self.text, "\n\n")

    def reply(self) -> Reply:
        blocks, earlier = [_assembled(*each) for each in self._blocks], _before_pause(self.attempt)
        self.web = _actions(blocks, earlier)
        reply = super().reply()
        if reply.finish is Finish.PAUSED:
            return reply.model_copy(update={"paused": json.dumps(earlier + blocks)})
        return reply

    def _refuse(self, category: str | None) -> None:
        self.finish, self._refusal_category = Finish.REFUSAL, category
        if category:
            self.end(f"refusal: {category}")

    def count(self, raw: Json) -> Usage:
        counted = usage(raw)
        if not raw.get("server_tool_use"):
            counted = counted.model_copy(update={"searches": web.searches(self.web)})
        refused_at_once = self.finish is Finish.REFUSAL and not self.generated and counted.output <= 1
        if refused_at_once and self._refusal_category in FREE_REFUSALS:
            return Usage()
        # A gateway may have dropped the split.
        if _asks_for_an_hour(self.attempt) and not raw.get("cache_creation"):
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


def _body(attempt: Attempt) -> Json:
    name, request = attempt.model.name, attempt.request
    prompt = _prompt(caching.marked_messages(attempt, caching.claude_marks(attempt.model), parts.ANTHROPIC))
    if request.searches:
        prompt["tools"] = [WEB_SEARCH | {"max_uses": request.searches}]
    if request.paused:
        prompt["messages"].append({"role": "assistant", "content": _before_pause(attempt)})
    return {"model": name, "max_tokens": request.max_tokens} | prompt | _thinking(name, request.effort)


def _headers(access: Access) -> dict[str, str]:
    return chat.given({"anthropic-version": VERSION, "x-api-key": access.key})


def call(attempt: Attempt) -> Reply:
    transcript, body = _Messages(attempt), _body(attempt) | {"stream": True}
    with caching.one_writer(attempt) as transcript.on_begun:
        return transcript.stream(http.versioned(attempt, "/messages"), _headers(attempt), body)


class MessageBatches(AnthropicBatches):
    TRANSCRIPT = _Messages

    def headers(self) -> dict[str, str]:
        return _headers(self.access)

    def body(self, attempt: Attempt) -> Json:
        return _body(attempt)


BATCHES = MessageBatches
