"""`--from` a run that was stopped: no stored reply is bought again, and no stored objection is lost."""

import re
import signal

import pytest

from producer.simulator.script import ScriptedReply
from tests.papers.writing import claim, latex, proof
from tests.proof.stage import USUAL
from tests.support.needs import wait_for
from tests.support.served import Turnstile
from tests.support.wire import wire  # noqa: F401 - a fixture
from tests.verify.scripts import FATAL, NOTHING_FOUND, PASS, fail

PAPER = latex(claim("a", "Alpha.") + proof("WRONG") + claim("b", "Beta.") + proof("Easy."))
AUDIT = ("audit", "paper.tex", "--model", "mine", "--final-auditors", 1, "--json")
SUBMIT = ("submit", "problem.md", "--model", "mine", "--final-auditors", 1, "--json")
REPORT = "<summary>Two claims.</summary><recommendation>MAJOR</recommendation>"
WORK = """<outside>name: Zed's theorem\nstatement: Z.\nsource: STANDARD</outside>
<lemma>name: X0.1\nstatement: The first holds.\nproof: By Zed's theorem.</lemma>
<lemma>name: X0.2\nstatement: The second holds.\nproof: WRONG</lemma>
<argument>By X0.1 and X0.2.</argument><claim>PROOF</claim>"""


def referee(asked, objects=None):
    """Objects to a line that ends in WRONG, but only when first asked: a second purchase would pass it."""
    task = re.search("^# Your task: (.+)", asked.prompt, re.M)[1]
    wrong = re.search(r"^(\d+)\| .*WRONG$", asked.prompt, re.M)
    if task.startswith("audit") and wrong and (asked.repeat == 0 if objects is None else objects):
        return ScriptedReply(fail(wrong[1]))
    replies = {"hunt": NOTHING_FOUND, "check an": FATAL, "check the": USUAL["statement"], "solve": WORK}
    replies |= {"map": "<statement>NONE</statement>", "write": REPORT}
    return ScriptedReply(next((text for name, text in replies.items() if task.startswith(name)), PASS))


@pytest.fixture
def responses(cli, wire):  # noqa: F811
    server = wire("openai-responses", referee)
    cli.configure(f"""[models.mine]
        api = "openai-responses"
        base_url = "{server.url}"
        name = "gpt-6.2-sol"
        free = true""")
    cli.env["OPENAI_API_KEY"] = "key"
    (cli.folder / "paper.tex").write_text(PAPER)
    (cli.folder / "problem.md").write_text("Prove P.")
    return server


def waiting(cli, server, calls, *command):
    """Starts the command, and returns once that many of its responses wait at the provider."""
    running = cli.start(*command)
    wait_for(lambda: server.hold and len(server.background) >= calls)
    wait_for(lambda: not cli.sql("SELECT 1 FROM jobs WHERE state IN ('running', 'queued')"))
    return running


def mapped_and_waiting(cli, server):
    """Starts the paper's audit, and returns once its two hunters and two auditors wait at the provider."""

    def script(asked):
        server.hold |= len(server.background) == 1 and "task: map" not in asked.prompt
        return referee(asked)

    server.script = script
    return waiting(cli, server, 5, *AUDIT)


def interrupted(cli, server, running):
    running.send(signal.SIGINT)
    wait_for(lambda: cli.sql("SELECT 1 FROM runs WHERE state = 'paused'"))
    server.hold = False
    return running.wait().json["run"]


def test_the_unread_replies_of_a_paper_count_also_down_a_chain(cli, responses):
    first = interrupted(cli, responses, mapped_and_waiting(cli, responses))
    second = cli(*AUDIT, "--from", first, "--label", "b").json
    assert (second["outcome"], second["calls"]) == ("passed", 1)  # Its report.
    third = cli(*AUDIT, "--from", second["run"]).json
    assert (third["outcome"], third["calls"], len(responses.background)) == ("rejected", 2, 8)


@pytest.mark.parametrize("cure", ["resume", "cancel"])
def test_what_waits_at_the_provider_is_not_bought_again_without_a_word(cli, responses, cure):
    running = mapped_and_waiting(cli, responses)
    running.process.kill()
    cli.kill_stack()
    [(first,)] = cli.sql("SELECT id FROM runs")
    refused = cli(*AUDIT, "--from", first)
    assert refused.code == 1 and "the replies to 4 calls" in " ".join(refused.err.split())
    assert len(responses.background) == 5
    responses.hold = False
    cli(cure, first)
    second = cli(*AUDIT, "--from", first).json
    if cure == "resume":
        assert (second["outcome"], second["calls"]) == ("rejected", 0)
    else:
        assert (second["state"], second["calls"]) == ("done", 5)


def test_an_objection_that_an_older_run_got_later_beats_a_newer_pass(cli, serve):
    objects = False
    turnstile = Turnstile(lambda asked: referee(asked, objects))
    server = serve(lambda asked: (referee if "task: map" in asked.prompt else turnstile)(asked))
    (cli.folder / "paper.tex").write_text(latex(claim("a", "Alpha.") + proof("WRONG")))
    running = cli.start(*AUDIT, "--concurrency", 1)
    wait_for(lambda: turnstile.held)
    [(first,)] = cli.sql("SELECT id FROM runs")
    cli("pause", first)
    assert "the replies to 1 call" in " ".join(cli(*AUDIT, "--from", first).err.split())
    turnstile.open()
    running.wait()
    second = cli(*AUDIT, "--from", first).json
    assert (second["outcome"], second["calls"]) == ("passed", 2)  # An audit, and the report.
    objects = True
    assert cli("resume", first, "--json").json["outcome"] == "rejected"
    server.requests.clear()
    assert (cli(*AUDIT, "--from", second["run"]).json["outcome"], server.requests) == ("rejected", [])


def test_a_search_hands_on_no_lemma_with_an_unread_objection_and_keeps_the_doubts(cli, responses):
    def script(asked):
        if len(responses.tries) < 5:  # All before the final auditor.
            return referee(asked, objects=False)
        responses.hold = True
        return ScriptedReply("<doubted>Zed's theorem</doubted>" + referee(asked, objects=True).text)

    responses.script = script
    first = interrupted(cli, responses, waiting(cli, responses, 5, *SUBMIT))
    assert set(cli("status", first, "--json").json["lemmas"].values()) == {"audited"}
    responses.script = lambda asked: referee(asked, objects=False)
    second = cli(*SUBMIT, "--from", first, "--explorers", 1, "--rounds", 1).json
    carried = "".join(body for (body,) in cli.sql("SELECT brief FROM lanes WHERE key = 'carried'"))
    assert "The first holds" in carried and "The second holds" not in carried
    assert (second["outcome"], [each["name"] for each in second["conditional"]]) == (
        "unresolved",
        ["Zed's theorem"],
    )
