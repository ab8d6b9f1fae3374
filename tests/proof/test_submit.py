"""`producer submit` and its resumes, over the real stack."""

from producer.simulator.script import ScriptedReply
from producer.simulator.search import script
from producer.text.terminal import SIMULATED
from tests.proof.stage import PASS, computation, fail, work
from tests.support.needs import ROOT
from tests.support.served import billed
from tests.verify.needs import sandbox

STARTER, FALSE = (ROOT / "examples" / f"{name}.md" for name in ("starter_problem", "false_statement"))


def prompts(server):
    return [request["messages"][0]["content"] for request in server.requests]


def test_the_starter_problem_is_approved_steered_and_proved(cli, serve):
    server = serve(script)
    waiting = cli("submit", STARTER, "--model", "mine", "--rounds", 1, "--confirm")
    assert (waiting.code, len(server.requests)) == (4, 1)
    assert "rotation by a right angle" in " ".join(waiting.out.split())

    stuck = cli("resume", "--approve", "--json")
    assert (stuck.code, stuck.json["outcome"]) == (3, "unresolved")
    folder = cli.folder / "results" / stuck.json["run"]
    assert "the theorem itself" in (folder / "final.md").read_text()
    assert "No route 'Z'" in cli("resume", "--close", "z").err

    done = cli("resume", "--hint", "my-hint", "--effort", "final-auditor=max", "--json")
    assert (done.code, done.json["outcome"], done.json["panels_tried"]) == (0, "proved", 1)
    statuses = {route["route"]: route["status"] for route in done.json["routes"]}
    assert [statuses[name] for name in "ACD"] == ["succeeded", "retired", "blocked"]
    assert [request["reasoning_effort"] for request in server.requests[-3:]] == ["max"] * 3
    assert billed(done.json).items() <= server.bill().items()
    assert done.json["tokens"]["hit"] > done.json["tokens"]["miss"] / 2

    routes_own = {"A": "Polarisation.", "B": "Spectral theory.", "C": "Quadratic forms.", "D": "Unit balls."}
    for text in prompts(server):
        assert "my-hint" not in text or "# Your task: explore" in text or "# Your task: repair" in text
        for route in (name for name in routes_own if f"You are route {name}, in round 1" in text):
            assert [name for name, words in routes_own.items() if words in text] == [route]

    assert "Lemma A2.1" in (folder / "final.md").read_text()
    for name in ("routes", "counterexamples", "audits"):
        files = list((folder / name).iterdir())
        assert files and all(SIMULATED in path.read_text() for path in files)


def test_a_false_statement_is_disproved_by_a_certificate_that_ran(cli):
    sandbox()
    done = cli(
        "submit", "--problem", FALSE, "--model", "simulator", "--explorers", 2, "--no-direct", "--json"
    )
    assert (done.code, done.json["outcome"]) == (0, "disproved")
    assert "certificate-executed" in done.json["evidence"]

    revised = cli(
        "submit", STARTER, "--from", done.json["run"], "--model", "simulator", "--dry-run", "--json"
    )
    # One for the first attempt, and one for the carried lemma.
    assert revised.json["estimate"]["calls"]["by"]["auditor"]["low"] == 2


def test_a_cut_or_garbled_final_verdict_never_proves(cli, serve):
    def spoiled(asked):
        if "# Follow-up: the form" in asked.prompt:
            return ScriptedReply("<verdict>PASS</verdict>")
        if "# Your task: audit" not in asked.prompt:
            return script(asked)
        return ScriptedReply(
            "<verdict>PASS</verdict>" + " but wait" * asked.max_tokens if asked.repeat else "Looks good!"
        )

    serve(spoiled)
    done = cli("submit", STARTER, "--model", "mine", "--baseline", "--max-tokens", 3000, "--json")
    assert (done.code, done.json["outcome"], done.json["panels_tried"]) == (3, "unresolved", 1)


def test_a_draft_becomes_a_computer_assisted_proof_once_its_source_is_supplied(cli, serve):
    sandbox()
    check = "assert all(n * n % 4 < 2 for n in range(5000))\nprint(4999 * 4999)"
    outside = (
        "<outside>name: Zed's theorem\nstatement: Small cases always suffice.\nsource: UNVERIFIED</outside>"
    )

    def answer(asked):
        if "# Your task: repair" in asked.prompt:
            return ScriptedReply(work("By the table and Zed's theorem.", outside + computation(check)))
        if "# Your task: audit" in asked.prompt:
            return ScriptedReply(PASS if "24990001" in asked.prompt else fail())
        return script(asked)

    server = serve(answer)
    for name, text in {
        "p": "No square is 2 mod 4.",
        "d": "Try a few.",
        "r": "Small cases always suffice.",
    }.items():
        (cli.folder / f"{name}.md").write_text(text)
    given = cli("submit", "p.md", "--draft", "d.md", "--model", "mine", "--explorers", 1, "--rounds", 1)
    assert (given.code, "Proved, given these results: Zed's theorem." in given.out) == (3, True)
    before = len(server.requests)

    done = cli("resume", "--reference", "r.md", "--json")
    assert (done.code, done.json["conditional"], len(server.requests) - before) == (0, [], 3)
    assert done.json["evidence"] == ["audited-by-models", "computer-assisted"]
    folder = cli.folder / "results" / done.json["run"]
    assert check in (folder / "computations" / "1.py").read_text()
    assert all(
        "-Try a few." in (folder / name).read_text() for name in ("draft.diff", "final.md", "report.html")
    )
