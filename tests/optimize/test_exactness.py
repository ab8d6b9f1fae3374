"""The reader that workers and users share, and the examples' verifiers."""

import json
import random
import subprocess
import sys
from fractions import Fraction
from itertools import combinations

import pytest

from models.errors import UserError
from producer.kinds.optimize.findings import shown
from producer.kinds.optimize.inputs import read_target
from tests.optimize.support import EXAMPLES, TOUCHING, circles
from worker.tools.optimize import verify
from worker.tools.optimize.verify import Broken, Invalid, judge, read, written

CIRCLES, GIRTH = str(EXAMPLES / "circles.py"), str(EXAMPLES / "girth5.py")


@pytest.fixture
def verifier(tmp_path):
    def write(source):
        (path := tmp_path / "check.py").write_text(source)
        return str(path)

    return write


def test_a_number_is_its_printed_digits():
    chance = random.Random(1)
    for _ in range(2000):
        places = "".join(chance.choices("0123456789", k=chance.randrange(40)))
        exponent = chance.choice(["", f"e{chance.randint(-99, 99)}", f"E+0{chance.randrange(9)}"])
        text = f"{chance.choice(['', '-'])}{chance.randrange(1000)}{'.' * bool(places)}{places}{exponent}"
        assert read(text) == Fraction(text) == Fraction(written(Fraction(text)))
        assert type(read(text)) is (Fraction if places or exponent else int)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        *((f"[1, {word}]", "no finite number") for word in ("NaN", "Infinity", "-Infinity", "null")),
        *((f'{{"a": ["{word}"]}}', "no finite number") for word in ("nan", " -Inf", "INFINITY")),
        ("1e1001", "exponent"),
        ("1e-" + "9" * 900, "exponent"),
        ("1e" + "9" * 5000, "digits"),
        ("9" * 1001, "digits"),
        ("0." + "0" * 1001, "digits"),
        ('{"r": 1, "\\u0072": 2}', "same key"),
        ("[" * 33 + "]" * 33, "nested"),
        ("[" * 400_000, "nested"),
        ('"' + "é" * 500_000 + '"', "longer"),
        ("[1] [2]", "not JSON"),
        ("[١]", "not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_what_the_reader_refuses(text, why):
    with pytest.raises(Invalid, match=why):
        read(text)


def test_what_is_at_the_limits_is_read():
    assert read("[" * 32 + "]" * 32) and read("9" * 1000) == 10**1000 - 1
    assert read(f'["{"1" * 400}", true, 1e-1000]') == ["1" * 400, True, Fraction(1, 10**1000)]


def test_circles_that_touch_are_valid_although_floats_say_otherwise():
    assert any((x - u) ** 2 + (y - v) ** 2 < 0.1**2 for (x, y, _), (u, v, _) in combinations(TOUCHING, 2))
    assert judge(json.dumps(TOUCHING), CIRCLES) == (Fraction(13, 10), False)


@pytest.mark.parametrize(
    ("first", "why"),
    [
        ("[NaN, NaN, 9]", "finite"),
        ("[0.5, 0.5, -0.1]", "not positive"),
        (f"[0.05{'0' * 60}1, 0.05, 0.05]", "overlap"),
        (f"[0.04{'9' * 60}, 0.05, 0.05]", "crosses a side"),
        ('[0.05, 0.05, "0.05"]', "three numbers"),
        ("[0.5, 0.5, true]", "three numbers"),
        ("[0.05, 0.05, 0.05], [0.7, 0.7, 0.2]", "26 circles"),
    ],
)
def test_circles_that_cheat_are_invalid(first, why):
    with pytest.raises(Invalid, match=why):
        judge(circles(first), CIRCLES)


def test_the_girth_verifier_agrees_with_a_search_for_short_cycles():
    chance, valid = random.Random(2), 0
    for _ in range(200):
        edges = chance.sample(list(combinations(range(7), 2)), chance.randint(4, 8))
        joined = {*edges, *((v, u) for u, v in edges)}
        paths = [(a, b, c) for a, b in joined for other, c in joined if other == b and c != a]
        short = any((c, a) in joined for a, _, c in paths) or len({(a, c) for a, _, c in paths}) < len(paths)
        if short:
            with pytest.raises(Invalid, match="lie on"):
                judge(json.dumps(edges), GIRTH)
        else:
            valid += judge(json.dumps(edges), GIRTH)[0] == len(edges)
    assert 30 < valid < 170


@pytest.mark.parametrize(
    "edges", ["[[0,0]]", "[[0,1],[1,0]]", "[[0,-1]]", "[[0,20]]", "[[0,0.5]]", "[[0,true]]"]
)
def test_graphs_that_cheat_are_invalid(edges):
    with pytest.raises(Invalid):
        judge(edges, GIRTH)


@pytest.mark.parametrize(
    "result",
    [
        *("True", "None", "'3'", "[3]", "1j", "float('nan')", "float('inf')", "Decimal('NaN')"),
        *("Decimal('1e999999')", "10**5000", "sys.exit(0)", "1 / 0", "(yield 3)", "numpy.True_"),
    ],
)
def test_a_score_that_is_no_finite_number_is_invalid(verifier, result):
    source = f"import sys, numpy\nfrom decimal import Decimal\ndef score(data):\n    return {result}"
    with pytest.raises(Invalid):
        judge("1", verifier(source))


@pytest.mark.parametrize(
    ("result", "score", "inexact"),
    [("0.1", "1/10", True), ("Decimal('0.1')", "1/10", False), ("numpy.int64(7)", "7", False)],
)
def test_only_a_float_is_marked_inexact(verifier, result, score, inexact):
    source = f"import numpy\nfrom decimal import Decimal\ndef score(data):\n    return {result}"
    assert judge("1", verifier(source)) == (Fraction(score), inexact)


@pytest.mark.parametrize(
    "source", ["", "score = 3", "def score(): pass", "import absent", "raise SystemExit"]
)
def test_a_verifier_without_a_score_function_is_broken(verifier, source):
    with pytest.raises(Broken):
        judge("1", verifier(source))


@pytest.mark.parametrize(("text", "code", "out"), [("\ufeff0.25\r\n", 0, "1/12\n"), ("2", 1, "")])
def test_the_command_needs_only_python_and_keeps_assertions(verifier, tmp_path, text, code, out):
    path = verifier("def score(data):\n    print(99)\n    assert data < 1\n    return data / 3")
    (best := tmp_path / "best.json").write_text(text)
    command = [sys.executable, "-ISO", verify.__file__, path, best]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (code, out)
    assert ("assert data < 1" in ended.stderr) == bool(code)


def test_a_target_is_read_exactly():
    texts = {"2.6359": "2.6359", " +7/3": "7/3", "1e-3": "0.001", "-0.50": "-0.5", ".38": "0.38", "0": "0"}
    assert {text: read_target(text) for text in texts} == texts
    for text in ("", "nan", "inf", "1/0", "2,5", "true", "1e99999999", "[1]"):
        with pytest.raises(UserError, match="--target"):
            read_target(text)


def test_a_score_that_is_cut_for_a_line_says_so():
    assert shown("2.63599999999999999999999") == "2.635999999999999…"
    assert shown("9" * 30) == "9.999999999999999…e+29"
