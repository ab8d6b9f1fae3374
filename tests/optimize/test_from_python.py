"""`proofmill.optimize`, with a verifier and an object that are held in memory."""

from decimal import Decimal
from fractions import Fraction

import numpy
import pytest

import proofmill
from proofmill.inputs import json_file
from tests.verify.needs import sandbox
from worker.tools.optimize.verify import read


def test_an_object_keeps_every_digit(tmp_path):
    exact = [Decimal("0.1" + "0" * 40 + "1"), Fraction(-3, 2**200), Fraction(0), 10**30]
    given = {"exact": tuple(exact), "array": numpy.array([[1, 2]]), "plain": [0.1, "a", True]}
    written = read(json_file(given, tmp_path / "spare").read_text())
    assert written == {"exact": exact, "array": [[1, 2]], "plain": [Fraction(1, 10), "a", True]}


@pytest.mark.parametrize(("given", "why"), [([Fraction(1, 3)], "exactly 1/3"), ([{1, 2}], "no set")])
def test_what_json_cannot_hold_is_refused(tmp_path, given, why):
    with pytest.raises(proofmill.UsageError, match=why):
        json_file(given, tmp_path / "spare")


def test_a_verifier_given_as_text_scores_the_start(tmp_path, monkeypatch):
    sandbox()
    monkeypatch.chdir(tmp_path)
    verifier = "def score(data):\n    raise ValueError(sum(data))"
    with pytest.raises(proofmill.Error, match="rejects the object of --start: ValueError: 3/4"):
        proofmill.optimize(
            "Find a long list.", verifier=verifier, start=[Fraction(1, 4), 0.5], model="simulator"
        )
