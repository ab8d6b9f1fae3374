"""What is refused before any spend, and the search's advice to use this command."""

import pytest

from models.errors import UserError
from producer.kinds.optimize import inputs
from producer.kinds.search.views import advice
from tests.optimize.support import AT_MOST_100, spec
from tests.proof.stage import USUAL, direct
from tests.verify.needs import sandbox
from worker.kinds.optimize.params import OptimizeParams
from worker.tools.optimize.records import Verifier


@pytest.mark.parametrize(
    ("source", "start", "why"),
    [
        ("def score(:", "1", "not valid Python"),
        ("import absent", "1", "does not load: ModuleNotFoundError"),
        (AT_MOST_100, "101", r"rejects the object of --start: AssertionError \(line 2: assert data <= 100\)"),
        (AT_MOST_100, "[NaN]", "holds NaN"),
        (AT_MOST_100, "0 1\n0 2", "not JSON"),
        (AT_MOST_100, "1" * 2_000_000, "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_verifier_or_start_is_named(tmp_path, source, start, why):
    sandbox()
    (check := tmp_path / "check.py").write_text(source)
    (best := tmp_path / "best.json").write_text(start)
    with pytest.raises(UserError, match=why):
        inputs.try_verifier(Verifier(source=inputs.read_verifier(check)), check, inputs.read_start(best))


def test_files_saved_on_windows_read_alike(tmp_path):
    sandbox()
    (check := tmp_path / "check.py").write_text(AT_MOST_100, "utf-8-sig", newline="\r\n")
    (best := tmp_path / "best.json").write_text("\n 0.50\n", "utf-8-sig", newline="\r\n")
    verifier = Verifier(source=inputs.read_verifier(check))
    assert inputs.try_verifier(verifier, check, inputs.read_start(best)) == "0.5"


def test_a_verifier_that_does_not_fit_the_model_is_refused():
    params = OptimizeParams.model_validate(spec(context=8_000, verifier="#" * 20_000).params)
    with pytest.raises(UserError, match="do not fit"):
        inputs.prompt_bytes(params)


@pytest.mark.parametrize(("word", "named"), [("**Best**", True), ("WHAT", False)])
def test_a_search_names_this_command_for_a_problem_that_asks_for_a_best_score(word, named):
    checked = direct({"statement": f"{USUAL['statement']}<asks>{word}</asks>"}).search_state.statement
    assert (checked.asks, "`producer optimize" in "".join(advice(checked))) == ("what", named)
