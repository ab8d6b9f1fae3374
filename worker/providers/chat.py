"""The chat completions format, which six backends share with small differences."""

from decimal import Decimal
from typing import Any

from models.delivery import Delivery
from models.exchange import OFF, SERVER_DEFAULT, Finish, Reply, Request, Usage
from models.frozen import Json
from models.sampling import sampling
from worker.providers import counts, http
from worker.providers.base import Attempt
from worker.providers.parts import CHAT, Parts
from worker.providers.transcript import Transcript

# Finish reasons with which a server admits that it cut the reply short.
BROKEN = ("insufficient_system_resource", "aborted", "abort", "error")
THINK, END_THINK = "<think>", "</think>"


def messages(attempt: Attempt, parts: Parts = CHAT) -> list[Json]:
    return [{"role": each.role, "content": parts.content(attempt, each)} for each in attempt.request.messages]


def effort(request: Request) -> str | None:
    """The effort level in OpenAI's words, which most servers have adopted."""
    return {OFF: "none", SERVER_DEFAULT: None}.get(request.effort, request.effort)


def given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def body(attempt: Attempt, fields: Json) -> Json:
    """A request's body. `fields` go over the common ones, and None leaves a field out."""
    common = {
        "model": attempt.model.name,
        "messages": None if "messages" in fields else messages(attempt),
        "max_tokens": attempt.request.max_tokens,
        "service_tier": "flex" if attempt.delivery is Delivery.FLEX else None,
        **sampling(attempt.model, attempt.request),
    }
    return given(common | fields)


def split_thinking(reply: Reply) -> Reply:
    """Moves inline thinking out of the answer. The opening tag may be missing: some templates supply it."""
    thought, closed, answer = reply.text.rpartition(END_THINK)
    if not closed:
        if not reply.text.lstrip().startswith(THINK):
            return reply
        thought, answer = reply.text, ""
    reasoning = reply.reasoning + thought.lstrip().removeprefix(THINK).strip()
    return reply.model_copy(update={"text": answer.lstrip(), "reasoning": reasoning})


class Chat(Transcript):
    FINISHES = {
        "stop": Finish.STOP,
        "length": Finish.LENGTH,
        "model_length": Finish.LENGTH,  # Mistral.
        "content_filter": Finish.CONTENT_FILTER,
    }

    _counted_at = 0  # How many characters had come when the usage did.

    def take(self, event: Json) -> bool:
        if event is http.DONE:
            self.ended = self.ended or bool(self.text or self.reasoning or self.raw_usage)
            return True
        self.model = event.get("model") or self.model
        if event.get("system_fingerprint") == "simulated":
            self.simulated = True
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or choice.get("message") or {}
            if piece := delta.get("reasoning_content") or delta.get("reasoning"):
                self.add(self.reasoning, piece)
            if piece := delta.get("content") or choice.get("text"):
                self._add_content(self.text, piece)
            if piece := delta.get("refusal"):
                self.add(self.text, piece)
                self.finish = Finish.REFUSAL
            if reason := choice.get("finish_reason"):
                self.end(reason)
                if reason in BROKEN:
                    self.fail(choice.get("error") or reason)
        if usage := event.get("usage") or ("x_groq" in event and (event["x_groq"] or {}).get("usage")):
            self.raw_usage, self._counted_at = usage, self.attempt.received
        if self.ended:
            self.tier = event.get("service_tier") or self.tier
        # OpenRouter may follow the ending `length` with an error that says the same.
        if (error := event.get("error")) and self.finish_raw != "length":
            self.fail(error)
        return False

    def _add_content(self, parts: list[str], content: Any) -> None:
        """Adds a string, or the list of typed parts in which Mistral sends its thinking."""
        if not isinstance(content, list):
            self.add(parts, content)
            return
        for part in content:
            if part["type"] == "thinking":
                self._add_content(self.reasoning, part["thinking"])
            else:
                self.add(parts, part.get("text", ""))

    def count(self, raw: Json) -> Usage:
        if self._counted_at != self.attempt.received:
            raise ValueError("a running total, with more text after it")
        return counts.openai_usage(raw, "prompt", "completion")

    def cost(self, raw: Json) -> Decimal | None:
        return counts.xai_cost(raw)

    def ask(self, fields: Json, path: str = "/chat/completions") -> Reply:
        streamed = {"stream": True, "stream_options": {"include_usage": True}}
        return self.stream(path, http.bearer(self.attempt), body(self.attempt, streamed | fields))


class OpenChat(Chat):
    """A reply from a server of open models, which may leave the thinking inside the answer."""

    def reply(self) -> Reply:
        reply = super().reply()
        return reply if reply.reasoning else split_thinking(reply)
