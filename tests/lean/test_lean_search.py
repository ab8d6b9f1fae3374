"""The real command, a real server with scripted replies, and real Lean."""

import re

from producer.simulator.script import ScriptedReply
from tests.lean.light import LIGHT
from tests.verify.needs import lean
from tests.verify.scripts import DIFFERENT, NOTHING_FOUND, PASS, SAME, TRANSLATION, lean_file

PROBLEM = "Prove that the sum of the first n odd numbers is n^2."
DEFINITION = "def oddSum : Nat → Nat\n  | 0 => 0\n  | n + 1 => oddSum n + (2 * n + 1)\n"
FAITHFUL = DEFINITION + "def Goal : Prop := ∀ n, oddSum n = n * n"
VACUOUS = LIGHT + DEFINITION + "def Goal : Prop := ∀ n, n < 0 → oddSum n = n * n"
CHEAT = "import Challenge\ntheorem solution : Goal := sorry"
STATEMENT_CHECK = f"<restatement>{PROBLEM}</restatement><readings>One.</readings><soundness>CLEAR</soundness>"
WORK = """<claim>PROOF</claim><argument>For n = 0 both sides are 0. If the sum of the first n odd numbers is
n^2, then adding the next one gives n^2 + 2n + 1 = (n + 1)^2, which completes the induction.</argument>"""


def script(statement):
    def reply(asked):
        replies = {
            "check the statement": STATEMENT_CHECK,
            "explore one route": "Induction on n." if "\n## Stage 1" in asked.prompt else WORK,
            "hunt for counterexamples": NOTHING_FOUND,
            "audit a written argument": PASS,
            "state the problem in Lean 4": lean_file(statement),
            "translate a Lean 4 statement into words": TRANSLATION,
            "compare a formal statement with the problem": DIFFERENT if "n < 0 →" in asked.prompt else SAME,
        }
        return ScriptedReply(replies[re.search(r"# Your task: (.+)", asked.prompt)[1]])

    return reply


def search(cli, **more):
    (cli.folder / "problem.md").write_text(PROBLEM)
    return cli(
        "submit", "problem.md", "--model", "mine", "--explorers", 1, "--no-direct", "--lean", "--json", **more
    )


def test_from_problem_to_kernel_checked_proof(cli, serve):
    lean()
    serve(script(FAITHFUL))
    result = search(cli)
    assert (result.code, result.json["outcome"]) == (0, "proved")
    assert result.json["evidence"] == ["audited-by-models", "checked-by-lean"]
    assert (result.json["lean"]["status"], result.json["lean"]["attempts"]) == ("checked", 0)
    folder = cli.folder / "results" / result.json["run"]
    assert FAITHFUL in (folder / "final.md").read_text()
    again = cli("lean-check", folder / "lean/Challenge.lean", folder / "lean/Solution.lean")
    assert (again.code, again.out.split()[0]) == (0, "Accepted:")


def test_a_mistranslated_statement_stops_the_formalizer(cli, serve):
    lean()
    server = serve(script(VACUOUS))
    result = search(cli)
    assert (result.code, result.json["outcome"]) == (0, "proved")
    assert result.json["evidence"] == ["audited-by-models"]
    assert result.json["lean"]["status"] == "statement-rejected"
    assert "prove a goal in Lean" not in str(server.requests)
    assert "Not formalised" in (cli.folder / "results" / result.json["run"] / "final.md").read_text()


def test_a_missing_toolchain_is_reported_before_any_spend(cli, serve):
    server = serve(script(FAITHFUL))
    result = search(cli, env={"PATH": str(cli.folder)})
    assert (result.code, server.requests) == (1, [])
    assert "Lean is not on the PATH" in result.err


def test_lean_check_tells_a_false_proof_from_a_broken_challenge(cli):
    lean()
    (cli.folder / "c.lean").write_bytes(b"\xef\xbb\xbf" + FAITHFUL.replace("\n", "\r\n").encode())
    (cli.folder / "s.lean").write_text(CHEAT)
    rejected = cli("lean-check", "c.lean", "s.lean", "--json")
    assert (rejected.code, rejected.json["accepted"], rejected.json["fault"]) == (3, False, "solution")
    swapped = cli("lean-check", "s.lean", "c.lean")
    assert swapped.code == 1
    assert "Fix the challenge file s.lean" in swapped.err
