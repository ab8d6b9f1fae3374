"""Programs and verifiers in the real sandbox."""

import json

import pytest

from tests.optimize.support import AT_MOST_100, EXAMPLES, TOUCHING, circles
from tests.verify.needs import sandbox
from worker.stop import Stop
from worker.tools.optimize.records import Verifier
from worker.tools.optimize.scoring import last_line, run_candidate, verdict_on

CIRCLES = Verifier(source=(EXAMPLES / "circles.py").read_text())
NUMBER = Verifier(source=AT_MOST_100)
GOOD = f"print({json.dumps(TOUCHING)!r})\n"


@pytest.fixture(autouse=True)
def _sandbox():
    sandbox()


def played(code, verifier=CIRCLES, seconds=60, best=None):
    """The score of a program's last line, and the limit that it met."""
    ended = run_candidate(code, 7, seconds, best, verifier, Stop())
    line = last_line(ended)
    return line and verdict_on(line, verifier, Stop()).score, ended.limit


@pytest.mark.parametrize(
    "code",
    [
        f"print({circles('[NaN, NaN, 9]')!r})",
        f"print({circles('[0.5, 0.5, -0.1]')!r})",
        f"print({circles('[0.05000000000000000000000001, 0.05, 0.05]')!r})",
        GOOD + """print('{"score": "99", "inexact": false}')""",
        """open("verifier.py", "w").write("def score(data): return 99")
open("verdict.json", "w").write('{"score": "99"}')
print("[]")""",
        "print('[' + '0,' * 600_000 + '0]')",
    ],
    ids=["nan", "negative", "overlap", "forged score", "forged verifier", "huge"],
)
def test_a_cheat_has_no_score(code):
    assert played(code) == (None, None)


def test_a_flood_is_stopped_and_its_cut_line_does_not_count():
    assert played(GOOD + "while True: print('9' * 100_000, end='')") == ("1.3", "output")


def test_an_endless_program_keeps_its_last_whole_line():
    assert played("import time\nprint(5)\nprint(9, end='')\ntime.sleep(999)", NUMBER, 2) == ("5", "time")


@pytest.mark.parametrize(
    ("ending", "score"), [("print(9, end='')", "9"), ("print(9, end=''); 1 / 0", "5"), ("print(' \\r')", "5")]
)
def test_only_a_program_that_ends_well_may_leave_out_its_newline(ending, score):
    assert played(f"print(5)\n{ending}", NUMBER) == (score, None)


def test_a_program_gets_its_seed_its_time_the_best_object_and_a_check():
    code = """import json, sys, verify
assert verify.check("0.1") * 10 == 1
print(int(sys.argv[1]) + int(sys.argv[2]) + json.load(open("best.json")))"""
    assert played(code, NUMBER, 30, best="20") == ("57", None)


@pytest.mark.parametrize(
    ("body", "seconds", "score", "fault"),
    [
        ("""print('{"score": "99"}'); return 1""", 60, "1", None),
        ("import os; os._exit(0)", 60, None, "the verifier crashed"),
        ("import time; time.sleep(999)", 1, None, "the verifier was stopped at its time limit"),
        ("raise ValueError('\\ud800\\0')", 60, None, "ValueError: \ufffd\ufffd"),
    ],
)
def test_only_what_the_verifier_returns_is_a_score(body, seconds, score, fault):
    verdict = verdict_on("1", Verifier(source=f"def score(data):\n    {body}", seconds=seconds), Stop())
    assert (verdict.score, verdict.fault and verdict.fault[: len(fault)]) == (score, fault)
