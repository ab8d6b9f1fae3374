"""An author's responses, from the command line and from Python, on the example paper."""

import shutil
import subprocess

import pytest

import proofmill
from producer.simulator.paper import RIGHT, WRONG
from tests.support.needs import ROOT

AUDIT = ("audit", "paper.tex", "--model", "simulator", "--json")


@pytest.fixture
def paper(cli):
    return shutil.copy(ROOT / "examples/paper.tex", cli.folder / "paper.tex")


def test_a_repair_is_a_diff_whose_audit_is_not_bought_again(cli, paper):
    first = cli(*AUDIT).json
    repaired = cli("repair", first["run"], first["gaps"][0]["id"][:4], "--json").json
    [repair] = repaired["repairs"]
    assert (repaired["outcome"], repair["passed"], WRONG in paper.read_text()) == ("rejected", True, True)
    diff = cli.folder / repaired["folder"] / repair["diff"]
    assert RIGHT.replace("$", "") in diff.with_name("referee.md").read_text().replace("$", "")
    subprocess.run(["git", "apply", diff], cwd=cli.folder, check=True)
    second = cli(*AUDIT, "--from", first["run"]).json
    assert (second["outcome"], second["calls"]) == ("passed", 1)  # Only the report is new.


def test_python_answers_and_dismisses(here, paper):
    run = proofmill.audit(paper, model="simulator").wait()
    ids, bought = [gap["id"] for gap in run.fields["gaps"]], run.fields["calls"]
    run.answer(ids[0], "-1 is no divisor here.").wait()
    assert (run.outcome, run.fields["calls"]) == ("rejected", bought + 1)
    assert run.fields["gaps"][0]["answer"] == "-1 is no divisor here."
    with pytest.raises(proofmill.Error, match=ids[0]):
        run.dismiss("ffff0000")
    run.dismiss(",".join(ids))
    assert (run.outcome, sorted(run.fields["waived"]), run.fields["calls"]) == (
        "passed",
        sorted(set(ids)),
        bought + 1,
    )
    assert "waived" in (run.folder / "referee.md").read_text()
