"""One model turn, written out as each vendor's server would send it."""

import json
from dataclasses import dataclass

from models.exchange import Finish, Usage

MODEL = "served-model"
OPENROUTER_COST = 0.00123
QUERY, FOUND, OPENED = "<b>sums</b> of two squares", "https://found.example/a", "https://opened.example/b"


@dataclass(frozen=True)
class Turn:
    text: str
    reasoning: str
    finish: Finish
    usage: Usage  # For each of its searches, the reply also holds the vendor's record of one.


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def chunk(content=None, finish=None, **fields):
    """The least that a chat stream's event holds."""
    return {"choices": [{"delta": {"content": content}, "finish_reason": finish}]} | fields


def _openai_usage(usage, given, made):
    return {
        f"{given}_tokens": usage.input,
        f"{given}_tokens_details": {"cached_tokens": usage.hit, "cache_write_tokens": usage.cache_write},
        f"{made}_tokens": usage.output,
        f"{made}_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input + usage.output,
    }


def chat(turn, api):
    def event(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {
            "id": "c1",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": MODEL,
            "choices": [choice],
        }

    field = "reasoning_content" if api in ("deepseek", "llama.cpp") else "reasoning"
    events = [event({"role": "assistant", "content": None})]
    events += [event({field: part}) for part in halves(turn.reasoning)]
    events += [event({"content": part}) for part in halves(turn.text)]
    events.append(event({}, str(turn.finish)))
    usage = _openai_usage(turn.usage, "prompt", "completion")
    if api == "deepseek":
        del usage["prompt_tokens_details"]
        usage |= {"prompt_cache_hit_tokens": turn.usage.hit, "prompt_cache_miss_tokens": turn.usage.miss}
    else:
        events.append(event({}) | {"choices": []})
    if api == "openrouter":
        usage["cost"] = OPENROUTER_COST
    events[-1]["usage"] = usage
    return [*events, "[DONE]"]


def ollama(turn):
    messages = [{"thinking": part, "content": ""} for part in halves(turn.reasoning)]
    messages += [{"content": part} for part in [*halves(turn.text), ""]]
    events = [{"model": MODEL, "message": {"role": "assistant"} | m, "done": False} for m in messages]
    events[-1] |= {
        "done": True,
        "done_reason": str(turn.finish),
        "prompt_eval_count": turn.usage.input,
        "prompt_eval_cached_count": turn.usage.hit,
        "eval_count": turn.usage.output,
    }
    return events


def anthropic_search(number, error=None):
    """The two blocks of a search."""
    name = f"srvtoolu_{number}"
    found = [{"type": "web_search_result", "url": FOUND, "title": "A", "encrypted_content": "Zm9v"}]
    content = {"type": "web_search_tool_result_error", "error_code": error} if error else found
    return [
        {"type": "server_tool_use", "id": name, "name": "web_search", "input": {"query": QUERY}},
        {"type": "web_search_tool_result", "tool_use_id": name, "content": content},
    ]


def anthropic_blocks(blocks):
    """Whole blocks, as a stream has them."""
    events = []
    for index, block in enumerate(blocks):
        start, deltas = dict(block), []
        if "input" in block:
            start["input"] = {}
            deltas = [
                {"type": "input_json_delta", "partial_json": p} for p in halves(json.dumps(block["input"]))
            ]
        deltas += [{"type": "citations_delta", "citation": each} for each in start.pop("citations", ())]
        for kind in ("text", "thinking", "signature"):
            if kind in block:
                start[kind] = ""
                deltas += [{"type": f"{kind}_delta", kind: part} for part in halves(block[kind])]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    return events


def _anthropic_content(turn):
    thinking = [{"type": "thinking", "thinking": turn.reasoning, "signature": "s"}] if turn.reasoning else []
    searches = [block for number in range(turn.usage.searches) for block in anthropic_search(number)]
    return [*thinking, *searches, *([{"type": "text", "text": turn.text}] if turn.text else [])]


def anthropic(turn, model=MODEL, blocks=None):
    usage = {
        "input_tokens": turn.usage.miss,
        "cache_read_input_tokens": turn.usage.hit,
        "cache_creation_input_tokens": turn.usage.cache_write,
        "output_tokens": 1,
    }
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "usage": usage,
    }
    events = [{"type": "message_start", "message": message}, {"type": "ping"}]
    events += anthropic_blocks(blocks or _anthropic_content(turn))
    reasons = {Finish.STOP: "end_turn", Finish.LENGTH: "max_tokens", Finish.PAUSED: "pause_turn"}
    reason = reasons.get(turn.finish, str(turn.finish))
    totals = {
        "input_tokens": None,
        "output_tokens": turn.usage.output,
        "output_tokens_details": {"thinking_tokens": turn.usage.reasoning},
    }
    if turn.usage.searches:
        totals["server_tool_use"] = {"web_search_requests": turn.usage.searches, "web_fetch_requests": 0}
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": totals})
    return [*events, {"type": "message_stop"}]


def response(handle, status, turn=None):
    """A Responses object; `turn` is given once it has ended."""
    document = {"id": handle, "object": "response", "created_at": 1, "model": MODEL, "status": status}
    document |= {"output": [], "usage": None, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    if turn is None:
        return document
    if turn.finish != Finish.STOP:
        reason = "max_output_tokens" if turn.finish == Finish.LENGTH else str(turn.finish)
        document |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    content = [{"type": "output_text", "text": part, "annotations": []} for part in halves(turn.text)]
    output = [
        {"id": "rs_1", "type": "reasoning", "summary": [{"type": "summary_text", "text": turn.reasoning}]},
        {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": content},
    ]
    if searches := turn.usage.searches:
        sources = [{"type": "url", "url": FOUND}]
        actions = [{"type": "search", "query": QUERY, "queries": [QUERY], "sources": sources}] * searches
        output[1:1] = [
            {"id": f"ws_{number}", "type": "web_search_call", "status": "completed", "action": action}
            for number, action in enumerate([*actions, {"type": "open_page", "url": OPENED}])
        ]
        document["tool_usage"] = {"web_search": {"num_requests": searches}}
    return document | {"output": output, "usage": _openai_usage(turn.usage, "input", "output")}


def response_stream(document):
    """As Codex asks for it."""
    items = [{"type": "response.output_item.done", "item": item} for item in document["output"]]
    return [
        {"type": "response.created", "response": document},
        *items,
        {"type": "response.completed", "response": document},
    ]


def completion(turn):
    """A chat completion that is not streamed."""
    message = {"role": "assistant", "content": turn.text}
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": MODEL,
        "service_tier": "default",
        "choices": [{"index": 0, "message": message, "finish_reason": str(turn.finish)}],
        "usage": _openai_usage(turn.usage, "prompt", "completion"),
    }


def anthropic_result(result):
    """A line of a batch's results, for a turn or for the fate of a request that had none."""
    if result in ("expired", "slow"):
        return {"result": {"type": "expired" if result == "expired" else "canceled"}}
    if result in ("invalid", "broken"):
        error = {
            "type": "invalid_request_error" if result == "invalid" else "api_error",
            "message": f"It is {result}",
        }
        return {"result": {"type": "errored", "error": {"type": "error", "error": error}}}
    first, *_, last, _ = anthropic(result)
    usage = (
        first["message"]["usage"]
        | last["usage"]
        | {"input_tokens": result.usage.miss, "service_tier": "batch"}
    )
    message = first["message"] | last["delta"] | {"content": _anthropic_content(result), "usage": usage}
    return {"result": {"type": "succeeded", "message": message}}
