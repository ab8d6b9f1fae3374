import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from models.jobs import Finished
from producer.inputs.documents import read_document
from producer.kinds.audit.single.manuscript import manuscript
from producer.simulator.script import ScriptedReply
from tests.support.inline import InlineRun
from tests.verify.needs import sandbox
from tests.verify.scripts import CAST, FATAL, NOTHING_FOUND, PASS, SURVEY, counterexample, fail, spec
from worker.kinds.audit.single import AuditParams, AuditPlanner
from worker.proof.state.records import Candidate

VALID = "<reason>It tests the claim.</reason><ruling>VALID</ruling>"
RAN = {"ran": True, "exit_code": 0, "stdout": "REFUTED\n", "stderr": ""}
NOT_RUN = {"ran": False, "reason": "No sandbox.", "stdout": "", "stderr": ""}


@pytest.mark.parametrize(
    ("claim", "replies", "outcome"),
    [
        ("proof", {}, "passed"),
        ("proof", {"final-auditor-2": fail("1")}, "rejected"),
        ("proof", {"final-auditor-2": "Looks good to me: PASS"}, "inconclusive"),
        ("proof", {"final-auditor-3": Finished(failure="timed out")}, "inconclusive"),
        ("proof", {"hunt": Finished(failure="timed out")}, "inconclusive"),
        ("proof", {"hunt": counterexample("line 1")}, "rejected"),
        ("proof", {"hunt": counterexample("line 1"), "/run": NOT_RUN}, "inconclusive"),
        ("proof", {"hunt": counterexample("line 1", "print('REFUTED')")}, "inconclusive"),
        ("proof", {"hunt": counterexample("line 1"), "/run": RAN | {"limit": "time"}}, "inconclusive"),
        ("proof", {"hunt": counterexample("line 1"), "/run": RAN | {"exit_code": 1}}, "passed"),
        ("proof", {"hunt": counterexample("line 1") + "<counterexample>Also 5."}, "rejected"),
        ("proof", {"hunt": counterexample("STATEMENT")}, "rejected"),
        ("disproof", {"hunt": counterexample("STATEMENT")}, "passed"),
        ("disproof", {"hunt": counterexample("line 1")}, "rejected"),
    ],
)
def test_only_clean_answers_make_a_pass(claim, replies, outcome):
    replies = {
        "libraries": SURVEY,
        "/objection": FATAL,
        "/run": RAN,
        "/check": VALID,
        "hunt": NOTHING_FOUND,
    } | replies
    params = AuditParams(problem="P", candidate=Candidate(text="T", claim=claim), cast=CAST, final_auditors=3)

    def answer(job):
        return next((reply for part, reply in replies.items() if part in job.key), PASS)

    assert InlineRun(AuditPlanner(spec("audit", params)), answer).run().outcome == outcome


def read_manuscript(path):
    return manuscript(read_document(path, "proof"))


TEX_PIECES = [
    "",
    "% secret",
    "  % secret",
    "a 5\\% rise % secret",
    "\\iffalse\nsecret\n\\fi",
    "\\input{part}",
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([*TEX_PIECES, "\\begin{comment}\nsecret\n\\end{comment}"]), max_size=8))
def test_every_line_is_traced_to_its_place(tmp_path_factory, pieces):
    folder = tmp_path_factory.mktemp("paper")
    (folder / "part.tex").write_text("% secret\nclaim p\n\nclaim q\n\\endinput\nsecret\n")
    source = "".join(f"{piece}\nclaim {number}\n" for number, piece in enumerate([*pieces, ""]))
    (folder / "main.tex").write_text(source)
    text, origins = read_manuscript(folder / "main.tex")
    claims = {number: line for number, line in enumerate(text.split("\n"), 1) if line.startswith("claim")}
    assert len(claims) == len(pieces) + 1 + 2 * pieces.count("\\input{part}")
    assert "secret" not in text
    for number, line in claims.items():
        (place,) = origins.places((number, number))
        assert (folder / place.file).read_text().split("\n")[place.first - 1] == line
        assert place.first == number or "\\input" in source


def test_a_span_across_an_input_has_several_places(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "part.tex").write_text("b\nc\n")
    (main := tmp_path / "main.tex").write_text("a\n\\input{part}\nd\n")
    _, origins = read_manuscript(main.relative_to(tmp_path))
    assert list(map(str, origins.places((1, 4)))) == ["main.tex:1", "part.tex:1-2", "main.tex:3"]


def test_a_manuscript_of_comments_is_empty(tmp_path):
    (path := tmp_path / "proof.tex").write_text("% to do\n\n")
    with pytest.raises(UserError, match="is empty"):
        read_manuscript(path)


def referee(asked):
    """Objects to the line that divides, wherever it stands."""
    if "check an objection" in asked.prompt:
        return ScriptedReply(FATAL)
    if "check a certificate" in asked.prompt:
        return ScriptedReply(VALID)
    flawed = [line.partition("|")[0] for line in asked.prompt.split("\n") if "| Divide by" in line]
    if "hunt for counterexamples" in asked.prompt:
        return ScriptedReply(counterexample("STATEMENT") if flawed else NOTHING_FOUND)
    return ScriptedReply(fail(flawed[0], "It is \x1b[31mzero.") if flawed else PASS)


def test_gaps_carry_the_lines_of_the_users_files(cli, serve):
    sandbox()
    serve(referee)
    (cli.folder / "problem.md").write_text("Show that n^2 = 2n.")
    (cli.folder / "proof.tex").write_text("% draft\nLet n be given.\n\\input{step}\nDone.\n")
    (cli.folder / "step.tex").write_bytes(b"\xef\xbb\xbf% check\r\n\r\nDivide by n - n.\r\n")
    result = cli("audit", "problem.md", "proof.tex", "--model", "mine", "--final-auditors", 2)
    assert result.code == 3
    (gap_id,) = set(
        re.findall(r"step.tex:3: error \(serious, fatal on checking; auditor \d; id (\w+)", result.out)
    )
    assert "\x1b[31m" not in result.out + result.err
    (folder,) = (cli.folder / "results").glob("2*")
    found = json.loads((folder / "audit.json").read_text())
    assert (found["outcome"], found["evidence"]) == (
        "rejected",
        ["audited-by-models", "certificate-executed"],
    )
    gaps = [(gap["file"], gap["lines"], gap["id"], gap["ruled_by"]) for gap in found["gaps"]]
    assert gaps == [("step.tex", [3, 3], gap_id, "deepseek-v4-pro")] * 2
    assert found["counterexamples"][0]["execution"]["stdout"] == "REFUTED\n"
    assert "Divide by n - n." in (folder / "audit.md").read_text()


def test_a_sound_proof_passes_and_a_huge_one_costs_nothing(cli, serve):
    server = serve(referee, entry="context = 30000")
    (cli.folder / "problem.md").write_text("Show that 1 = 1.")
    (cli.folder / "proof.md").write_text("Both sides are 1.\n" * 10_000)
    arguments = ("audit", "problem.md", "proof.md", "--model", "mine", "--json")
    assert "do not fit" in cli(*arguments).json["error"]
    assert server.requests == []
    (cli.folder / "proof.md").write_text("Both sides are 1.\n")
    result = cli(*arguments)
    assert (result.code, result.json["outcome"], result.json["calls"]) == (0, "passed", 4)
