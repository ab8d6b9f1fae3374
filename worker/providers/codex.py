"""The Codex CLI. It reports neither a cost nor a model, and takes no cap on its output."""

import json
import re
from datetime import UTC, datetime

from models.exchange import Finish, Reply, Usage
from models.frozen import Json
from worker.providers import counts, web
from worker.providers.agent import Agent, inherit, key_files, login_status
from worker.providers.base import Access, Attempt

KEY = "CODEX_API_KEY"
FLAGS = ["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules"]
# Features are set with -c, because --disable fails on a name that the installed version lacks.
NEVER = ("apps", "plugins", "multi_agent", "image_generation", "goals", "unbounded_connection_retries")
TOOLS = ("shell_tool", "unified_exec", "view_image", "sleep_tool")
STATUS = re.compile(r"status:? (\d{3})")
PAST_ALLOWANCE = "budget reached"
PAST_SEARCHES = "too many searches"
SUBSCRIPTION = "Logged in using ChatGPT"


def _status(message: str) -> int:
    """The HTTP status in an error's prose, or 0 if unknown. Codex passes a 400's body on as it came."""
    if found := STATUS.search(message):
        return int(found[1])
    return 400 if "invalid_request_error" in message else 0


class _Codex(Agent):
    FINISHES = {"turn.completed": Finish.STOP, PAST_ALLOWANCE: Finish.LENGTH, PAST_SEARCHES: Finish.LENGTH}

    def take(self, event: Json) -> bool:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.text.clear()  # Earlier messages are remarks on work in progress.
                self.add(self.text, text)
            case {"type": "item.completed", "item": {"type": "reasoning", "text": text}}:
                self.add(self.reasoning, text)
            case {"type": "item.completed", "item": {"type": "web_search"} as item}:
                self.web.append(web.openai_action(item))
                if len(self.web) > self.attempt.request.searches:  # Codex has no setting for this.
                    self.end(PAST_SEARCHES)
            case {"type": "turn.completed"}:
                self.raw_usage = event.get("usage")
                self.end(event["type"])
            case {"type": "turn.failed", "error": {"message": message}} if message == PAST_ALLOWANCE:
                self.past_allowance = True
                self.end(message)
            case {"type": "turn.failed", "error": {"message": message}}:
                self.fail({"code": _status(message), "message": message})
            case {"type": "error", "message": message} if message.startswith("Reconnecting"):
                self.retried(_status(message))
        if event.get("item", {}).get("type") not in (None, "error"):
            self.may_have_spent = True
        return self.ended or bool(self.failure)

    def count(self, raw: Json) -> Usage:
        usage = counts.split_input(
            counts.tokens(raw["input_tokens"]),
            counts.optional(raw, "cached_input_tokens"),
            counts.optional(raw, "cache_write_input_tokens"),
            counts.tokens(raw["output_tokens"]),
            counts.optional(raw, "reasoning_output_tokens"),
        )
        return usage.model_copy(update={"searches": web.searches(self.web)})


def _allowance(attempt: Attempt) -> Json:
    """The settings by which Codex stops after the response that uses up the call's reservation."""
    rates = attempt.model.tariff.period(datetime.now(UTC)).rates
    if not (attempt.at_most and rates.output):
        return {}
    budget = {
        "enabled": True,
        "limit_tokens": max(1, int(attempt.at_most.scaleb(6) / rates.output)),
        "reminder_at_remaining_tokens": [],
        "sampling_token_weight": 1.0,
        "prefill_token_weight": float(rates.miss / rates.output),
    }
    return {f"features.rollout_budget.{name}": value for name, value in budget.items()}


def _settings(attempt: Attempt) -> Json:
    settings: Json = {
        "model_reasoning_effort": attempt.request.effort,
        "web_search": "disabled",
        "agents.enabled": False,
        "skills.include_instructions": False,
        "analytics.enabled": False,
        "shell_environment_policy.inherit": "core",  # Keeps the key from the commands that it runs.
    }
    settings |= {f"features.{name}": False for name in NEVER + (() if attempt.request.tools else TOOLS)}
    if searches := attempt.request.searches:
        limit = f"Use the web at most {searches} times in all. One more use ends your turn without an answer."
        settings |= {"web_search": "live", "developer_instructions": limit}
    if attempt.model.has_address:  # As a provider of its own, the address never sees the user's login.
        key = {"env_key": KEY} if attempt.key else {}
        provider: Json = {"name": "proofmill", "base_url": attempt.base_url} | key
        if searches:  # Newer models search by a request of their own, and without this silently do not.
            provider["supports_standalone_web_search"] = True
        settings["model_provider"] = "proofmill"
        settings |= {f"model_providers.proofmill.{name}": value for name, value in provider.items()}
    return settings | _allowance(attempt)


def _sandbox(attempt: Attempt) -> list[str]:
    if not attempt.request.tools:
        return ["--sandbox", "read-only"]
    if not (hidden := key_files(attempt)):
        return ["--sandbox", "workspace-write"]
    # The same as workspace-write, which has no way to hide a file.
    access = {":root": "read", ":workspace_roots": "write", ":tmpdir": "write"}
    access |= dict.fromkeys(hidden, "none")
    table = json.dumps(access, separators=(",", "="), ensure_ascii=False)
    return ["-c", 'default_permissions="proofmill"', "-c", f"permissions.proofmill.filesystem={table}"]


def on_subscription(access: Access) -> bool:
    if access.environment.get(KEY):  # It goes over the login, which `login status` does not say.
        return False
    return SUBSCRIPTION in login_status(access, ["login", "status"], inherit(access, "CODEX_HOME"))


def call(attempt: Attempt) -> Reply:
    arguments = [*FLAGS, *_sandbox(attempt), f"--model={attempt.model.name}"]
    for name, value in _settings(attempt).items():
        arguments += ["-c", f"{name}={json.dumps(value)}"]
    variables = inherit(attempt, "CODEX_HOME")
    if attempt.request.searches:  # Takes away its patch tool, whose errors tell what a file holds.
        variables["CODEX_EXEC_SERVER_URL"] = "none"
    if attempt.key:
        variables[KEY] = attempt.key
    elif not attempt.model.has_address:
        variables |= inherit(attempt, KEY)
    return _Codex(attempt).run([*arguments, "-"], variables)
