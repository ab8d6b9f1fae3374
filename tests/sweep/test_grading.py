import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.exchange import Finish
from producer.kinds.sweep.data_sets import puzzles
from tests.support.needs import public_data
from tests.sweep.support import reply
from worker.kinds.sweep import countdown, programs
from worker.kinds.sweep.design import Grader, Item
from worker.kinds.sweep.grading import grade


def graded(text, reference="1", answers="numeric", command=(), **fields):
    item = Item(id="1", prompt="Q?", reference=reference, **fields)
    return grade(reply(text), item, Grader(answers=answers, command=command))


@pytest.mark.parametrize("answers", ["numeric", "latex"])
@pytest.mark.parametrize("frame", ["{}", "#### {}", "Work: 2 + 3.\n\nThe answer is {}.", "**Answer:** {}"])
@pytest.mark.parametrize(
    "form", ["1,000", "$1000", "1000.0", "**1000**", r"\boxed{1000}", r"$1{,}000$", "10^3"]
)
def test_spellings_of_a_number_are_one_vote(form, frame, answers):
    ballot = graded(frame.format(form), "1000", answers)
    assert (ballot.vote, ballot.right) == ("1000", True)


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("#### $29.00", "29"),
        (r"\[ \boxed{42} \]", "42"),
        ("#### 711", "711"),
        ("#### −5", "-5"),
        ("#### -$5", "-5"),
        ("#### 18 dollars per day", "18"),
        (r"\boxed{18 \text{ cm}^2}", "18"),
        ("#### 9 * 2 = 18", "18"),
        ("#### 18\nI hope this answer is useful to all 3 of you.", "18"),
        ("#### 17\nNo, I slipped.\n#### 18", "18"),
        ("#### Step 1\n16 - 7 = 9\n#### Step 2\nThe answer is 18.", "18"),
        ("The answer is 18, because 9 * 2 is.", "18"),
        ("#### Final Answer\n\n18", "18"),
        ("#### Conclusion\nShe sells 9.\nThe answer is 18.", "18"),
        ("\\boxed{18}\n#### Check\n18 / 2 is 9.", "18"),
        ("\\boxed{9} eggs.\n#### Answer: 18", "18"),
        ("So she makes **$18** in 1 day.", "18"),
        ("答案是 18 元。", "18"),
        (r"\boxed{\frac{1}{2}}", "1/2"),
        ("#### 18 ####", "18"),
        ("#### 3 1/2 hours", "7/2"),
        ("#### 2½", "5/2"),
        ("#### 3²", "9"),
        ("＃＃＃＃ －１，０００．５", "-2001/2"),
        ("答：小明一共有18个苹果。", "18"),
        ("#### 5千克", "5"),
        ("**Answer:** Janet makes **$18** every day.", "18"),
        ("Therefore, Janet makes $18 every day.", "18"),
        ("She sells 9 * 2 = 18.\nSo she makes $18 a day.", "18"),
        ("She sells 9 * 2 = 18.\nThat needs step 3.", None),
        ("Answer: It is not **18**", None),
        ("#### 61, but it could also be 62", None),
        ("#### 61 if order matters, otherwise 62", None),
        ("#### 18 is not what she makes", None),
        ("#### 2 whole long hours and 30 minutes", None),
        ("The answer is 18 because she sells 9.", "18"),
        ("#### 18. She earns that daily.", "18"),
        ("#### 120 minutes (2 hours)", "120"),
        ("#### USD 18 ✅", "18"),
        ("#### ≈ 60km", "60"),
        ("#### -20°C", "-20"),
        ("#### 1.5 x 10^3", "1500"),
        ("<answer>18</answer>", "18"),
        ("#### 18\nNo \\boxed{} was asked for.", "18"),
        ("#### Day 2\nShe sells 9.\n**Answer: 18**", "18"),
        ("#### x = 2 or x = 3", None),
        ("#### 2 3", None),
        ("#### 3:45", None),
        ("#### 2 hours 30 minutes", None),
        ("#### 3 (million)", None),
        ("#### 3万", None),
        ("#### 3个半", None),
        ("#### 5k", None),
        ("#### more than 5", None),
        ("#### x/2", None),
        ("#### 1/x", None),
        ("#### COVID-19", None),
        ("#### Janet - 18", None),
        ("#### ±17", None),
        ("So the answer isn't 17.", None),
        ("#### 3 million", None),
        ("#### 17 or 18", None),
        ("#### 1/0", None),
        (r"#### \pm 17", None),
        (r"#### 3\sqrt(5)", "6.7082039324993690892"),
        ("I tried 18 and gave up.", None),
        ("<think>#### 18</think>I cannot say.", None),
        ("<think>#### 18", None),
        ("", None),
    ],
)
def test_numeric_answers(text, vote):
    assert graded(text).vote == vote


def test_neither_reasoning_nor_a_cut_reply_is_graded():
    item, grader = Item(id="1", prompt="", reference="12"), Grader(answers="numeric")
    for spoiled in (reply("Unsure.", reasoning="#### 12"), reply("#### 12", finish=Finish.LENGTH)):
        assert grade(spoiled, item, grader).vote is None


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("711", "11"),
        (r"\pm 17", "17"),
        ("1/2^{40}", "1/2^{41}"),
        (r"3\sqrt(5)", "3"),
        ("@@ ??", "@@ ??"),
        ("@@", "??"),
        (r"\frac{1}{0}", r"\frac{2}{0}"),
        ("0.0000671", ".0000672"),
        ("52", "52_8"),
        ("2m", "2"),
        ("2 xy", "2"),
        ("(1, 2)", "(2, 1)"),
        ("(3, 4)", "(3, 4]"),
        ("2 π", "2"),
        ("√12", "2"),
        ("seat", "\\text{east}"),
    ],
)
def test_unequal_answers_are_wrong(answer, reference):
    assert not graded(rf"\boxed{{{answer}}}", reference, "latex").right


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"3\sqrt(5)", r"\sqrt{45}"),
        (r"\frac{1}{\sqrt{3}}", r"\dfrac{\sqrt3}{3}"),
        ("2(k+1)", "2k + 2"),
        ("0.5", "2^{-1}"),
        ("x = 5", "5"),
        ("1, -2", "-2, 1"),
        ("1.8", r"1\frac{4}{5}"),
        (r"\left(3, \frac{\pi}{2}\right)", r"(3, \pi/2)"),
        (r"\sqrt{2}\text{ cm}", r"\sqrt2"),
        (r"90^\circ", "90"),
        ("√12", "2\\sqrt3"),
        ("x²+1", "$1+x^2$"),
        ("（3，4）", "(3, 4)"),
        ("(1+i)^2", "2\\mathrm{i}"),
        ("east", "\\text{East}"),
        ("x > 3", "3 < x"),
        ("-2 \\le x \\le 7", "[-2, 7]"),
        ("f(x) = x^2", "x^2"),
        ("\\emptyset", "\\varnothing"),
        ("\\sqrt{2}\\,\\text{cm}", "\\sqrt2"),
    ],
)
def test_equal_answers_are_right_and_share_a_vote(one, other):
    first, second = (graded(rf"\boxed{{{a}}}", b, "latex") for a, b in ((one, other), (other, one)))
    assert first.right and second.right
    assert first.vote == second.vote


@pytest.mark.parametrize(("one", "other"), [("|x|", "x"), ("a=1, b=2", "a=2, b=1"), ("x > 3", "x < 3")])
def test_unequal_answers_are_two_votes(one, other):
    first, second = (graded(rf"\boxed{{{answer}}}", "1", "latex").vote for answer in (one, other))
    assert first and second and first != second


def test_a_hostile_answer_hangs_no_thread(monkeypatch):
    monkeypatch.setattr(programs, "MATH_SECONDS", 1.5)
    answers = ["9^9^9^9", "9^{9^{9^9}}", r"\sqrt{16}"]
    with ThreadPoolExecutor() as threads:
        ballots = list(threads.map(lambda answer: graded(rf"\boxed{{{answer}}}", "4", "latex"), answers))
    assert [(ballot.right, ballot.ungraded) for ballot in ballots] == [
        (False, None),
        (False, None),
        (True, None),
    ]


def test_sympy_cannot_run_text_as_code(tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for answer in (code, rf"\text{{{code}}}", rf"\begin{{pmatrix}} \text{{{code}}} \end{{pmatrix}}"):
        assert not graded(rf"\boxed{{{answer}}}", "4", "latex").right
    assert not list(tmp_path.iterdir())


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"0129.,/*()+-=$ {}\n\0٣²", "####", r"\boxed", "answer is", r"\frac"])).map(
        "".join
    ),
    st.sampled_from(["countdown", "exact", "choice"]),
)
def test_any_text_can_be_graded(text, answers):
    ballot = graded(text, "A", answers, numbers=(1, 2))
    assert not ballot.right and ballot.ungraded is None


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("#### B", "B"),
        ("The answer is (b).", "B"),
        ("#### B. Paris", "B"),
        ("#### paris", "B"),
        ("#### B Paris", "B"),
        ("#### B - Paris", "B"),
        ("#### Paris (B)", "B"),
        ("#### （Ｂ）", "B"),
        ("#### B、巴黎", "B"),
        ("答案是B选项", "B"),
        ("故选B。", "B"),
        ("The correct option is B.", "B"),
        ("The answer is B because Rome is not.", "B"),
        ("C. Oslo is wrong", None),
        ("\\boxed{\\textbf{(B)}\\ \\text{Paris}}", "B"),
        ("#### (A) or (B)", None),
        ("#### A, B and C", None),
        ("B. Paris is right\nC. Oslo is wrong", None),
        ("#### D", None),
        ("#### A or B", None),
        ("A city, I think.", None),
        (r"\boxed{\text{C}}", "C"),
    ],
)
def test_multiple_choice(text, vote):
    ballot = graded(text, "Paris", "choice", choices=("Rome", "Paris", "Oslo"))
    assert (ballot.vote, ballot.right) == (vote, vote == "B")


def test_exact_answers_ignore_only_case_and_spacing():
    assert graded("#### **New  york**.", "New York", "exact").right
    assert graded("#### St. Louis\n\nI hope this answer is useful.", "St. Louis", "exact").right
    assert not graded("#### 7", "007", "exact").right


@pytest.mark.parametrize(
    ("expression", "vote"),
    [
        ("(25 - 5) * 4 / 2", "40"),
        ("$(25 − 5) × 4 ÷ 2 = 40$", "40"),
        (r"40 = \frac{(25 - 5) \times 4}{2}", "40"),
        ("25 + 5 + 4 + 2 = 40", "36"),
        ("4(25 - 5) / 2", "40"),
        ("（25－5）4÷2＝40", "40"),
        ("Expression: **(25-5)*4/2** → 40 ✅", "40"),
        ("\\bigl(25-5\\bigr)*4/2", "40"),
        ("(25-5)*4/2\n\n$$\\boxed{40}$$", "40"),
        ("(25-5)*4/2\nThat works, so the answer is 40.", "40"),
        ("(25 - 5) * 4 / 2)", None),
        ("(25 - 5 * 4 / 2", None),
        ("25 5 + 4 + 2", None),
        ("(25 - 5) * 2", None),
        ("(25 - 5) * 4 / 2 * 2 / 2", None),
        ("5 / 2 * 4 + 25", None),
        ("2 - 5 + 25 + 4", None),
        ("-2 + 25 + 5 + 4", None),
        ("25 + 5 + 4 ** 2", None),
        ("2 5 + 5 + 4 + 2", None),
        ("25 + 5 + 4 // 2", None),
        ("40", None),
        ("(" * 190 + "2+4+5+25", None),
    ],
)
def test_countdown_answers(expression, vote):
    ballot = graded(f"#### {expression}", "40", "countdown", numbers=(2, 4, 5, 25))
    assert (ballot.vote, ballot.right) == (vote, vote == "40")


@pytest.mark.parametrize("size", [5, 6, 7])
def test_generated_puzzles_are_solvable(size):
    for seed in range(20):
        numbers, target = puzzles.generate(size, str(seed))
        assert len(numbers) == size and 25 <= target <= 9999
        assert set(numbers) <= {*range(1, 14), 25, 50, 75, 100}
        assert countdown.value(countdown.solve(numbers, target), numbers) == target


def test_the_solver_knows_the_impossible():
    assert countdown.solve([1, 1, 1, 1, 1], 25) is None


def own_grader(code, text="#### 7"):
    return graded(text, "7", "command", (sys.executable, "-c", code))


def test_a_grader_command_gets_the_case_and_no_key(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "secret")
    case = {
        "id": "1",
        "prompt": "Q?",
        "reference": "7",
        "answer": "$(exit 1); 7",
        "reply": "#### $(exit 1); 7",
    }
    code = (
        f"import json, os, sys; print(json.load(sys.stdin) == {case} and 'secret' not in os.environ.values())"
    )
    assert own_grader(code, case["reply"]).right
    assert own_grader("print(0)").model_dump(exclude_defaults=True) == {"vote": "7"}


@pytest.mark.parametrize(
    ("code", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("print('maybe')", "'maybe'"), ("print(1); exit(2)", "code 2")],
)
def test_a_failing_grader_gives_no_verdict(code, cause):
    assert cause in own_grader(code).ungraded


def test_a_grader_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(programs, "COMMAND_SECONDS", 0.2)
    assert "took over" in own_grader("import signal; signal.pause()").ungraded


@pytest.mark.parametrize(
    ("suite", "solution", "answers", "least"),
    [("gsm8k", "answer", "numeric", 0.995), ("math500", "solution", "latex", 0.99)],
)
def test_public_solutions_pass_and_their_neighbours_do_not(suite, solution, answers, least):
    rows = [json.loads(line) for line in public_data(f"{suite}/test.jsonl").read_text().splitlines()]
    keys = [row["answer"].rpartition("####")[2].strip() for row in rows]
    own = [graded(row[solution], key, answers).right for row, key in zip(rows, keys, strict=True)]
    assert sum(own) / len(own) >= least
    for key, neighbour, its_key in zip(keys, rows[1:], keys[1:], strict=False):
        assert graded(neighbour[solution], key, answers).right == (key == its_key.removeprefix("x="))
