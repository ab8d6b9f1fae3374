"""One line with cause and cure, before anything is stored or spent."""

import pytest

from tests.support.needs import ROOT, wait_for

STARTER = ROOT / "examples" / "starter_problem.md"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["submit", STARTER], 1, ["DEEPSEEK_API_KEY", ".env", "--model simulator"]),
        (["submit", STARTER, "--model", "deepseek-reasoner"], 1, ["--model deepseek-flash --effort high"]),
        (["submit", STARTER, "--model", "simulator", "--budget", "nan"], 2, ["--budget", "dollars"]),
        (["submit", STARTER, "--model", "simulator", "--progress-file", "no/such"], 1, ["no/such"]),
        (["submit", "absent.md", "--model", "simulator"], 1, ["absent.md"]),
        (["status"], 1, ["no runs", "producer submit"]),
        (["worker"], 1, ["PROOFMILL_BROKER_URL"]),
        (["simulator", "--fault", "418=1"], 2, ["418", "cut"]),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, code, words):
    (temporary := cli.folder / "temporary").mkdir()
    result = cli(*arguments, env={"TMPDIR": str(temporary)})
    wait_for(lambda: not any(temporary.iterdir()))  # A stack that was loading has gone, with its broker.
    assert (result.code, result.out, result.err.count("\n")) == (code, "", 1)
    assert all(word in result.err for word in words)
    assert not (cli.folder / "results").exists()


def test_with_json_an_error_is_one_object(cli):
    cli.configure("[defaults]\nbudgett = 3")
    assert "defaults.budgett" in cli("submit", STARTER, "--json").json["error"]


def test_a_damaged_database_is_named_and_left_alone(cli):
    (cli.folder / "results").mkdir()
    (database := cli.folder / "results" / "proofmill.db").write_text("not a database " * 100)
    result = cli("submit", STARTER, "--model", "simulator")
    assert (result.code, result.err.count("\n")) == (1, 1) and "not a database" in result.err
    assert database.read_text() == "not a database " * 100


def test_a_dry_run_needs_no_key_and_leaves_nothing(cli):
    plan = cli("submit", STARTER, "--dry-run", "--json").json
    estimate = plan["estimate"]
    assert 0 < estimate["calls"]["low"] < estimate["calls"]["high"]
    assert estimate["affordable_at_once"] >= 8, "the default cap must let four routes be checked at once"
    assert any("DEEPSEEK_API_KEY" in note for note in plan["notes"])
    assert not list(cli.folder.iterdir())
