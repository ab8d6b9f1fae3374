import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from benchmarks import relay
from tests.support.cli import PRODUCER
from tests.support.needs import wait_for
from tests.support.pictures import PAGES, PNGS, in_base64
from worker.providers.parts import CHAT


@pytest.fixture
def ask(tmp_path):
    """Sends a prompt to a relay on `tmp_path`, and returns the events of its reply as they come."""
    with relay.Relay(tmp_path, keep_alive=0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def ask(text, **more):
            body = {"messages": [{"role": "user", "content": text}], "stream": True, **more}
            with requests.post(f"{server.url}/chat/completions", json=body, stream=True) as response:
                for line in response.iter_lines(1):
                    if line.startswith(b"data: {"):
                        yield json.loads(line.removeprefix(b"data: "))

        yield ask
        server.shutdown()


def said(events):
    return "".join(event["choices"][0]["delta"].get("content", "") for event in events)


def test_each_prompt_goes_to_one_answerer_and_only_whole_replies_come_back(ask, tmp_path, capsys):
    first, second = ask("Is 91 prime?"), ask("Is 97 prime?", max_tokens=100)
    assert next(first)["choices"][0]["delta"] == {"reasoning_content": "."}
    next(second)
    with ThreadPoolExecutor(3) as answerers:
        codes = answerers.map(lambda _: relay.take(tmp_path, wait=0), range(3))
    assert sorted(codes) == [0, 0, relay.NOTHING_YET]
    printed = capsys.readouterr().out
    assert printed.count("Is 91 prime?") == printed.count("Is 97 prime?") == 1

    by_hand = tmp_path / "prompts/0001.reply"
    by_hand.write_text("No: 91")
    (tmp_path / "answer").write_text("Yes. " * 200)
    relay.main(["reply", str(tmp_path), "2", str(tmp_path / "answer")])
    *_, last = second
    assert (last["choices"][0]["finish_reason"], last["usage"]["completion_tokens"]) == ("length", 100)
    assert last["usage"]["prompt_tokens"] == 3
    with pytest.raises(SystemExit, match="already has a reply"):
        relay.reply(tmp_path, 2, tmp_path / "answer")

    by_hand.write_text(f"No: 91 = 7 · 13.{relay.END}\n")
    assert said(first) == "No: 91 = 7 · 13."


def test_a_prompt_whose_caller_left_is_not_offered(ask, tmp_path):
    events = ask("Is 91 prime?")
    next(events)
    events.close()
    wait_for((tmp_path / "prompts/0001.withdrawn").exists)
    assert relay.take(tmp_path, wait=0) == relay.NOTHING_YET


def test_answerers_hear_when_the_run_is_over(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(relay.signal, "signal", lambda *_: None)
    assert relay.main(["serve", str(tmp_path), "--", "sh", "-c", 'test -n "$RELAY_URL" && exit 7']) == 7
    assert relay.take(tmp_path, wait=60) == relay.OVER
    assert "exit code 7" in capsys.readouterr().out


def test_an_answerer_sees_whose_each_turn_is_and_the_summary_counts_follow_ups(
    cli, tmp_path, monkeypatch, capsys
):
    folder, asked = tmp_path / "relay", ["# Follow-up: one word\nWhich?", "# Result of your experiment\n7"]
    earlier = [{"role": "user", "content": "Is 91 prime?"}, {"role": "assistant", "content": "Hardly."}]
    turns = [[*earlier, {"role": "user", "content": text}] for text in asked]
    turns.append([{"role": "user", "content": "# Follow-up: finish\nA first turn follows nothing."}])
    rows = (json.dumps({"messages": each, "answer": "7"}) for each in turns)
    (cli.folder / "items.jsonl").write_text("\n".join(rows))
    with relay.Relay(folder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (folder / "proofmill.toml").write_text(relay.CONFIG)
        cli.env |= {"PROOFMILL_CONFIG": str(folder / "proofmill.toml"), "RELAY_URL": server.url}
        words = ("--suite", "custom", "--data", "items.jsonl", "--arms", "highx1", "--model", "relay")
        running = cli.start("sweep", *words)
        wait_for(lambda: len(relay.unanswered(folder)) == 3 or running.process.poll() is not None)
        prompts = [prompt.read_text() for prompt in relay.unanswered(folder)]
        for prompt in relay.unanswered(folder):
            prompt.with_suffix(".reply").write_text(f"\\boxed{{7}}{relay.END}\n")
        assert running.wait().code == 0, running.err
        server.shutdown()
    (shown,) = (text for text in prompts if "Which?" in text)
    assert re.findall(r"TURN \d: (\w+) #+\n(.*)", shown) == [
        ("USER", "Is 91 prime?"),
        ("YOU", "Hardly."),
        ("USER", "# Follow-up: one word"),
    ]

    monkeypatch.setattr(relay, "PRODUCER", PRODUCER)
    monkeypatch.setattr(
        relay, "_settings", lambda _: cli.env | {"PROOFMILL_RESULTS_DIR": str(cli.folder / "results")}
    )
    relay.summary(folder, None)
    printed = capsys.readouterr().out
    assert re.search(r"^all(.*)", printed, re.M)[1].split() == ["3", "1", "0", "0", "0", "1", "0", "0", "0"]
    (job,) = re.findall(r"producer show (\d+)", printed)
    assert re.search(r"Turn 2 \(assistant\).*\nHardly.\nTurn 3 \(user\)", cli("show", job).out)


def test_each_image_is_one_file_which_is_named_at_its_place(ask, tmp_path):
    parts = [CHAT.text("Copy these.")]
    for page in PAGES[:2]:
        parts += [CHAT.text(f"\n\n{page.caption}"), CHAT.image(in_base64(page.id))]
    events, again = ask(parts), ask(parts)
    next(events), next(again)
    text = (tmp_path / "prompts/0001.prompt").read_text()
    files = re.fullmatch(r"Copy these\.\s+Page 1\n\[.*: (.*)\]\s+Page 2\n\[.*: (.*)\]\n", text).groups()
    assert [Path(file).read_bytes() for file in files] == PNGS[:2]
    assert len(list(tmp_path.glob("prompts/*.png"))) == 2
    (tmp_path / "prompts/0001.reply").write_text(f"Done.{relay.END}")
    *_, last = events
    assert last["usage"]["prompt_tokens"] > 2 * 300 * 400 / relay.PIXELS_PER_TOKEN
