"""Claude Code. It gets an API key only when `key_env` names one, since a key would replace the subscription."""

import json
from contextlib import suppress

from models.exchange import Finish, Reply, Usage
from models.frozen import Json
from models.money import exact
from worker.providers import anthropic, counts
from worker.providers.agent import Agent, inherit
from worker.providers.base import Attempt
from worker.providers.transcript import MALFORMED

FLAGS = [
    "-p", "--output-format", "json", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands",
    "--no-session-persistence", "--permission-prompts", "none",
]  # fmt: skip
SANDBOX = {
    "enabled": True,
    "failIfUnavailable": True,
    "autoAllowBashIfSandboxed": True,
    "allowUnsandboxedCommands": False,
}
WITH_TOOLS = [
    "--restricted", "--tools", "Bash,Read,Write,Edit", "--permission-mode", "acceptEdits",
    "--settings", json.dumps({"sandbox": SANDBOX}),
]  # fmt: skip
WITHOUT_TOOLS = ["--tools", "", "--system-prompt", "Follow the instructions in the user's message."]
OUT_OF_ALLOWANCE = ("error_max_turns", "error_max_budget_usd")


class _ClaudeCode(Agent):
    FINISHES = anthropic.FINISHES
    cost: object = None

    def take(self, event: Json) -> bool:
        if event["type"] != "result":
            return False
        self.raw_usage, self.cost = event.get("usage"), event.get("total_cost_usd")
        self.model = ", ".join(event.get("modelUsage") or ()) or None
        self.end(event.get("stop_reason") or "end_turn")
        if event.get("subtype") in OUT_OF_ALLOWANCE:
            self.finish = Finish.LENGTH
            self.end(event["subtype"])
        elif event.get("is_error"):
            self.report(event.get("api_error_status") or 0, str(event.get("result") or event.get("errors")))
        else:
            self.add(self.text, event.get("result") or "")
        return True

    def count(self, raw: Json) -> Usage:
        return anthropic.usage(raw)

    def reply(self) -> Reply:
        reply = super().reply()
        with suppress(*MALFORMED):
            return reply.model_copy(update={"reported_usd": counts.usd(self.cost)})
        return reply


def call(attempt: Attempt) -> Reply:
    model, request = attempt.model, attempt.request
    arguments = [*FLAGS, "--model", model.name, "--effort", request.effort]
    arguments += WITH_TOOLS if request.tools else WITHOUT_TOOLS
    if attempt.at_most:
        arguments += ["--max-budget-usd", exact(attempt.at_most)]
    variables = inherit(attempt, "CLAUDE_CONFIG_DIR") | {
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }
    if model.has_address:  # With a key, even a dummy, the address never sees the user's login.
        variables |= {"ANTHROPIC_BASE_URL": attempt.base_url, "ANTHROPIC_API_KEY": attempt.key or "none"}
    elif attempt.key:
        variables["ANTHROPIC_API_KEY"] = attempt.key
    else:
        variables |= inherit(attempt, "CLAUDE_CODE_OAUTH_TOKEN")
    return _ClaudeCode(attempt).run(arguments, variables)
