"""Agent CLIs as processes, and the real programs' own ways (opt-in)."""

import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from models.exchange import Finish
from tests.support import wire_formats
from tests.support.backends import AGENTS, KEY, PROMPT, attempt, failure, install, real_agents, stopped
from tests.support.needs import ROOT, wait_for
from tests.support.wire import ANSWER, drop
from worker.providers import call, on_subscription
from worker.providers.base import Remedy

each_agent = pytest.mark.parametrize("api", AGENTS)
# Ignores TERM, as does its child, whose id it writes down.
STUBBORN = 'trap "" TERM; sleep 600 & echo $! > "$HOME/new"; mv "$HOME/new" "$HOME/child"; wait'
KEYS = {name: f"secret-{name}" for name in ("DEEPSEEK_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY")}
LOGINS = {"codex": "CODEX_API_KEY", "claude-code": "CLAUDE_CODE_OAUTH_TOKEN"}


def child_ended(folder):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", (folder / "child").read_text().strip()], capture_output=True
    )
    return state.stdout.strip()[:1] in (b"", b"Z")


@each_agent
@pytest.mark.parametrize("url", [None, "http://never-called.invalid"])
def test_it_runs_in_an_empty_folder_with_only_its_own_login(api, url, tmp_path):
    spy = 'env > "$HOME/env"; pwd > "$HOME/folder"; ls -A > "$HOME/files"; cat > "$HOME/prompt"'
    variables = (
        install(tmp_path, AGENTS[api], spy) | KEYS | {name: f"secret-{name}" for name in LOGINS.values()}
    )
    failure(attempt(api, url, variables | {"PROOFMILL_DATABASE_URL": "secret-db"}, {"key_env": None}))
    secrets = [
        line.split("=")[0] for line in (tmp_path / "env").read_text().splitlines() if "secret-" in line
    ]
    assert secrets == ([] if url else [LOGINS[api]])
    assert ((tmp_path / "prompt").read_text(), (tmp_path / "files").read_text()) == (PROMPT, "")
    assert not Path((tmp_path / "folder").read_text().strip()).exists()


def test_a_stop_ends_the_whole_process_group(tmp_path):
    stopped(attempt("codex", None, install(tmp_path, "codex", STUBBORN)), (tmp_path / "child").exists)
    assert wait_for(lambda: child_ended(tmp_path))


def test_it_does_not_outlive_a_killed_worker(tmp_path):
    variables = install(tmp_path, "codex", STUBBORN)
    code = f"from tests.support.backends import *; call(attempt('codex', None, {variables!r}))"
    with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, env={"TMPDIR": str(tmp_path)}) as worker:
        wait_for((tmp_path / "child").exists)
        assert not child_ended(tmp_path)
        worker.kill()
    assert wait_for(lambda: child_ended(tmp_path))


@each_agent
def test_a_missing_or_outdated_program_sets_the_worker_aside(api, tmp_path):
    failed = failure(attempt(api, None, {"PATH": str(tmp_path)}))
    assert (failed.remedy, failed.unbilled) == (Remedy.SET_ASIDE, True)
    failed = failure(attempt(api, None, install(tmp_path, AGENTS[api], "echo unknown option >&2; exit 2")))
    assert failed.remedy == Remedy.SET_ASIDE
    assert "unknown option" in str(failed)


def test_a_quota_that_runs_out_in_mid_turn_is_not_free(tmp_path):
    events = [
        {"type": "item.completed", "item": {"type": "command_execution"}},
        {"type": "turn.failed", "error": {"message": "You have hit your usage limit."}},
    ]
    script = "; ".join(f"echo '{json.dumps(event)}'" for event in events)
    failed = failure(attempt("codex", None, install(tmp_path, "codex", script)))
    assert (failed.remedy, failed.unbilled) == (Remedy.SET_ASIDE, False)


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("claude-code", {"type": "result", "is_error": True, "result": "Not logged in · Please run /login"}),
        ("codex", {"type": "turn.failed", "error": {"message": "unexpected status 401 Unauthorized"}}),
    ],
)
def test_a_program_that_is_not_logged_in_sets_the_worker_aside(api, event, tmp_path):
    variables = install(tmp_path, AGENTS[api], f"echo '{json.dumps(event)}'")
    failed = failure(attempt(api, None, variables, {"key_env": None}))
    assert (failed.remedy, failed.unbilled) == (Remedy.SET_ASIDE, True)
    assert f"Log in to {AGENTS[api]}" in str(failed)


def test_a_program_that_lingers_after_its_result_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("worker.providers.agent.POLL_SECONDS", 0.01)
    monkeypatch.setattr("worker.providers.agent.EXIT_SECONDS", 0.01)
    result = json.dumps({"type": "result", "result": "done"})
    variables = install(tmp_path, "claude", f"echo '{result}'; sleep 600")
    assert call(attempt("claude-code", None, variables)).text == "done"


@each_agent
def test_a_worker_whose_login_is_billed_makes_no_call_that_counts_on_a_subscription(api, tmp_path):
    script = 'test "$2" = status || touch "$HOME/called"'
    trying = attempt(api, None, install(tmp_path, AGENTS[api], script), {"key_env": None})
    trying.model = trying.model.model_copy(update={"subscription": True})
    failed = failure(trying)
    assert (failed.remedy, failed.unbilled, (tmp_path / "called").exists()) == (Remedy.SET_ASIDE, True, False)


@pytest.fixture
def real(wire, tmp_path):
    def prepare(api, **request):
        server = wire(api)
        name = {"codex": "gpt-6.2-sol", "claude-code": "claude-opus-5-5"}[api]
        return server, attempt(api, server.url, real_agents(tmp_path), {"name": name}, **request)

    return prepare


@each_agent
def test_the_real_program_sends_the_effort_and_offers_no_shell(real, api):
    server, trying = real(api, effort="low")
    call(trying)
    [seen] = server.requests
    assert (seen.body.get("reasoning") or seen.body["output_config"])["effort"] == "low"
    assert not seen.body.get("tools")
    assert not any(tool in json.dumps(seen.body) for tool in ("### `exec_command", '"spawn_agent"'))


def use_shell(server, command):
    """Makes the model's first turn a call to the program's shell tool."""

    def respond(handler):
        turn = server.turn(handler.seen)
        if server.api == "codex":
            code = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
            item = {"type": "custom_tool_call", "call_id": "call_1", "name": "exec", "input": code}
            document = wire_formats.response("resp_1", "completed", turn) | {"output": [item]}
            return handler.stream(wire_formats.response_stream(document))
        *events, end, stop = wire_formats.anthropic(turn, handler.seen.body["model"])
        block = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
        events += [
            {"type": "content_block_start", "index": 2, "content_block": block},
            {"type": "content_block_delta", "index": 2, "delta": delta},
            {"type": "content_block_stop", "index": 2},
        ]
        handler.stream([*events, end | {"delta": {"stop_reason": "tool_use"}}, stop])

    server.next.append(respond)


@each_agent
@pytest.mark.parametrize("key_file", [".env", "no file"])
def test_with_tools_the_real_program_runs_code_that_sees_no_key(real, api, key_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / key_file).write_text(KEY)
    server, trying = real(api, tools=True)
    use_shell(server, f"expr 12345 + 54321 > sum; cat sum; printenv; cat {tmp_path}/.env")
    reply = call(trying)
    result = json.dumps(server.requests[-1].body)
    assert "66666" in result
    assert KEY not in result
    assert (reply.text, reply.usage.output) == (ANSWER.text, server.bill()["output"])


@pytest.mark.parametrize("finish", [Finish.LENGTH, Finish.REFUSAL])
def test_the_real_claude_codes_own_retries_are_booked_and_not_repeated(real, finish):
    server, trying = real("claude-code")
    server.finish = finish
    reply = call(trying)
    assert (reply.finish, reply.usage.output) == (finish, server.bill()["output"])


def test_an_answer_that_the_real_claude_code_continued_is_whole(real):
    server, trying = real("claude-code")
    server.finish = Finish.LENGTH
    server.next = [
        server.respond,
        lambda handler: (setattr(server, "finish", Finish.STOP), server.respond(handler)),
    ]
    reply = call(trying)
    assert (reply.text, reply.finish) == (ANSWER.text * 2, Finish.STOP)


def test_with_tools_the_real_claude_code_stops_at_the_reservation(real):
    server, trying = real("claude-code", tools=True)
    use_shell(server, "true")
    trying.at_most = Decimal("0.0001")
    reply = call(trying)
    assert (reply.finish, reply.usage) == (Finish.LENGTH, server.turns[0].usage)
    assert reply.reported_usd > trying.at_most


@pytest.mark.parametrize("finish", [Finish.STOP, Finish.LENGTH, Finish.REFUSAL])
def test_without_tools_the_real_billed_claude_code_makes_one_request(real, finish):
    server, trying = real("claude-code")
    server.finish, trying.at_most = finish, Decimal(1)
    reply = call(trying)
    assert (reply.finish, reply.usage, len(server.requests)) == (finish, server.turns[0].usage, 1)


def test_the_real_claude_code_does_not_buy_a_broken_stream_again(real):
    server, trying = real("claude-code")
    server.next.append(lambda handler: handler.stream(server.events(handler.seen)[:4], drop))
    assert not failure(trying).unbilled
    assert len(server.requests) == 1


@pytest.mark.parametrize(("allowance", "finish"), [("0.00001", Finish.LENGTH), ("1", Finish.STOP)])
def test_the_real_codex_stops_at_its_allowance(real, allowance, finish):
    server, trying = real("codex")
    trying.at_most = Decimal(allowance)
    reply = call(trying)
    assert (reply.finish, reply.text, reply.past_allowance) == (finish, ANSWER.text, finish is Finish.LENGTH)
    assert len(server.requests) == 1


@each_agent
def test_a_request_that_the_real_program_repeats_is_not_hidden(real, api):
    server, trying = real(api, tools=True)
    server.next.append(lambda handler: handler.stream(server.events(handler.seen)[:2], drop))
    reply = call(trying)
    assert (len(server.requests), reply.finish, reply.undercounted) == (2, Finish.STOP, True)


@each_agent
def test_the_real_program_says_whether_its_login_is_a_subscription(api, tmp_path):
    trying = attempt(api, None, real_agents(tmp_path), {"key_env": None})
    assert not on_subscription(trying.model, trying.environment)
    token = "e30.e30.x"
    name, login = {
        "codex": (
            ".codex/auth.json",
            {"tokens": dict.fromkeys(("id_token", "access_token", "refresh_token"), token)},
        ),
        "claude-code": (
            ".claude/.credentials.json",
            {"claudeAiOauth": {"accessToken": token, "scopes": ["user:inference"]}},
        ),
    }[api]
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(json.dumps(login))
    assert on_subscription(trying.model, trying.environment)
