"""Claude Code. It gets an API key only if `key_env` names one, since a key replaces the subscription."""

import json
from decimal import Decimal

from models.billing.money import exact
from models.exchange import Finish, Reply, Usage
from models.frozen import Json
from worker.providers import anthropic, counts, web
from worker.providers.agent import Agent, inherit, key_files, login_status
from worker.providers.base import Access, Attempt

# Streamed output, because the closing `result` holds only the last part of an answer that took several turns.
FLAGS = [
    "-p", "--output-format", "stream-json", "--verbose", "--safe-mode", "--strict-mcp-config",
    "--disable-slash-commands", "--no-session-persistence", "--permission-prompts", "none",
]  # fmt: skip
KEY, LOGIN = "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"
WITH_TOOLS = ["--restricted", "--tools", "Bash,Read,Write,Edit", "--permission-mode", "acceptEdits"]
PLAIN_PROMPT = ["--system-prompt", "Follow the instructions in the user's message."]
WITHOUT_TOOLS = ["--tools", "", *PLAIN_PROMPT]
# Not WebFetch, which would make this machine fetch whatever address a model names.
WITH_SEARCH = ["--tools", "WebSearch", "--allowedTools", "WebSearch", *PLAIN_PROMPT]
OWN_NOTICE = "<synthetic>"  # The model named on messages that the program itself wrote.
PAST_ALLOWANCE = "error_max_budget_usd"
# The allowance is checked after each request, so with this one the program cannot go on past `max_tokens`.
ONE_REQUEST = Decimal("0.000001")
SETTINGS = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",  # Or a broken stream is bought again, and not counted.
}


class _ClaudeCode(Agent):
    FINISHES = anthropic.FINISHES | dict.fromkeys(("error_max_turns", PAST_ALLOWANCE), Finish.LENGTH)

    def take(self, event: Json) -> bool:
        if event["type"] == "assistant" and event["message"]["model"] != OWN_NOTICE:
            self.may_have_spent = True
            for block in event["message"]["content"]:
                self.add(self.reasoning, block.get("thinking", ""))
                self.add(self.text, block.get("text", ""))
                if block["type"] == "tool_use":
                    self.text.clear()  # That was a remark on work in progress.
        elif event["type"] == "user" and (query := web.field(event.get("tool_use_result"), "query")):
            found = (web.field(each, "content") for each in event["tool_use_result"]["results"])
            pages = [page for listed in found for page in listed or ()]
            self.web.append(web.action("search", query, pages, None if pages else "no pages"))
        elif event.get("subtype") == "api_retry":
            self.retried(event.get("error_status") or 0)
        elif event["type"] == "result":
            self._result(event)
        return bool(event["type"] == "result")

    def _result(self, event: Json) -> None:
        self.raw_usage = {name: event.get(name) for name in ("usage", "modelUsage", "total_cost_usd")}
        self.model = ", ".join(event.get("modelUsage") or ()) or None
        self.may_have_spent |= bool(event.get("total_cost_usd"))
        result = event.get("result") or ""
        if not event.get("is_error"):
            self.end(event.get("stop_reason") or "end_turn")
            if not "".join(self.text).strip().endswith(result.strip()):
                self.text = [result]
        elif event.get("subtype") == PAST_ALLOWANCE and event.get("stop_reason") in anthropic.FINISHES:
            self.end(event["stop_reason"])  # It says so also when its last request was the last it needed.
        elif event.get("subtype") in self.FINISHES:
            self.end(event["subtype"])
        elif event.get("stop_reason") == "refusal":
            self.end("refusal")
        elif "output token maximum" in result:
            self.end("max_tokens")
        else:
            status = event.get("api_error_status") or (401 if "/login" in result else 0)
            self.ended = 400 <= status < 500  # Otherwise its counts may leave out a request that broke off.
            self.fail({"code": status, "message": result or str(event.get("errors"))})

    def count(self, raw: Json) -> Usage:
        """The sum of `modelUsage`, since `usage` leaves out side calls and is zero if the budget ran out."""
        models = (raw["modelUsage"] or {}).values()
        if not models:
            return anthropic.usage(raw["usage"])

        def total(name: str) -> int:
            return sum(counts.optional(model, name) for model in models)

        written = total("cacheCreationInputTokens")
        return Usage(
            hit=total("cacheReadInputTokens"),
            miss=total("inputTokens"),
            cache_write=written,
            cache_write_1h=min(written, total("cacheCreationEphemeral1hInputTokens")),
            output=total("outputTokens"),
            reasoning=total("thinkingTokens"),
            searches=total("webSearchRequests"),
        )

    def cost(self, raw: Json) -> Decimal | None:
        return None if self.attempt.model.tariff.free else counts.usd(raw["total_cost_usd"])


def _sandbox(attempt: Attempt) -> list[str]:
    sandbox = {
        "enabled": True,
        "failIfUnavailable": True,
        "autoAllowBashIfSandboxed": True,
        "allowUnsandboxedCommands": False,
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in (KEY, LOGIN)]},
        "filesystem": {"denyRead": key_files(attempt)},
    }
    return ["--settings", json.dumps({"sandbox": sandbox})]


def on_subscription(access: Access) -> bool:
    variables = inherit(access, "CLAUDE_CONFIG_DIR", LOGIN) | SETTINGS
    try:
        status = json.loads(login_status(access, ["auth", "status"], variables))
    except ValueError:
        return False
    # A gateway's token in the user's settings shows as `oauth_token` too, and a Console login has a key.
    methods = ("claude.ai", "oauth_token") if LOGIN in variables else ("claude.ai",)
    return isinstance(status, dict) and status.get("authMethod") in methods and not status.get("apiKeySource")


def call(attempt: Attempt) -> Reply:
    model, request = attempt.model, attempt.request
    arguments = [*FLAGS, f"--model={model.name}", f"--effort={request.effort}"]
    if request.searches:
        arguments += WITH_SEARCH
    else:
        arguments += WITH_TOOLS + _sandbox(attempt) if request.tools else WITHOUT_TOOLS
    if attempt.at_most:
        arguments += [
            "--max-budget-usd",
            exact(attempt.at_most if request.tools or request.searches else ONE_REQUEST),
        ]
    variables = inherit(attempt, "CLAUDE_CONFIG_DIR") | SETTINGS
    variables["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(request.max_tokens)
    if request.searches:
        variables["CLAUDE_CODE_MAX_WEB_SEARCHES_PER_SESSION"] = str(request.searches)
    if not request.tools:  # Our own retries are booked. A long session is worth the program's own.
        variables["CLAUDE_CODE_MAX_RETRIES"] = "0"
    if model.has_address:  # With a key, even a dummy, the address never sees the user's login.
        variables |= {"ANTHROPIC_BASE_URL": attempt.base_url, KEY: attempt.key or "none"}
    elif attempt.key:
        variables[KEY] = attempt.key
    else:
        variables |= inherit(attempt, LOGIN)
    return _ClaudeCode(attempt).run(arguments, variables)
