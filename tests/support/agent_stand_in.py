"""Stands in for `codex` or `claude`: asks the wire server, then prints what the real program prints."""

import json
import os
import sys
import urllib.error
import urllib.request


def say(**event):
    print(json.dumps(event))


def ask(url, body, headers):
    """The reply's events, or the status and words of its error."""
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    try:
        lines = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as error:
        return None, error.code, error.read().decode()
    return [json.loads(line[5:]) for line in lines if line.startswith(b"data:")], 200, ""


def codex(messages):
    settings = dict(argument.split("=", 1) for argument in sys.argv if "=" in argument)
    url = json.loads(settings["model_providers.proofmill.base_url"]) + "/responses"
    body = {"input": messages, "model": settings["--model"]}
    body["reasoning"] = {"effort": json.loads(settings["model_reasoning_effort"])}
    events, status, words = ask(url, body, {"Authorization": f"Bearer {os.environ.get('CODEX_API_KEY')}"})
    if not events:
        return say(type="turn.failed", error={"message": f"unexpected status {status}: {words}"})
    response = events[-1]["response"]
    thought, message = response["output"]
    say(type="item.completed", item={"type": "reasoning", "text": thought["summary"][0]["text"]})
    text = "".join(part["text"] for part in message["content"])
    say(type="item.completed", item={"type": "agent_message", "text": text})
    raw = response["usage"]
    usage = {
        "input_tokens": raw["input_tokens"],
        "cached_input_tokens": raw["input_tokens_details"]["cached_tokens"],
        "cache_write_input_tokens": raw["input_tokens_details"]["cache_write_tokens"],
        "output_tokens": raw["output_tokens"],
        "reasoning_output_tokens": raw["output_tokens_details"]["reasoning_tokens"],
    }
    say(type="turn.completed", usage=usage)


def claude(messages):
    flags = dict(argument.split("=", 1) for argument in sys.argv if "=" in argument)
    body = {"messages": messages, "model": flags["--model"], "output_config": {"effort": flags["--effort"]}}
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    events, status, words = ask(url, body, {"x-api-key": os.environ["ANTHROPIC_API_KEY"]})
    if not events:
        usage = {"input_tokens": 0, "output_tokens": 0}
        return say(
            type="result",
            subtype="success",
            is_error=True,
            api_error_status=status,
            result=words,
            usage=usage,
        )
    thinking, text = (
        "".join(e.get("delta", {}).get(kind, "") for e in events) for kind in ("thinking", "text")
    )
    content = [{"type": "thinking", "thinking": thinking}, {"type": "text", "text": text}]
    say(type="assistant", message={"model": body["model"], "content": content})
    usage = events[0]["message"]["usage"] | {k: v for k, v in events[-2]["usage"].items() if v}
    reason = events[-2]["delta"]["stop_reason"]
    say(type="result", subtype="success", result=text, stop_reason=reason, usage=usage, total_cost_usd=0.0025)


if __name__ == "__main__":
    (codex if "exec" in sys.argv else claude)([{"role": "user", "content": sys.stdin.read()}])
