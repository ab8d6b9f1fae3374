"""Which answers equal a key, and which reply's words are its answer."""

import gzip
import json
import random

import pytest

from tests.support.needs import public_data
from tests.sweep.support import reply
from worker.kinds.sweep.design import Grader, Item
from worker.kinds.sweep.grading import grade

GASES = ("argon", "neon", "xenon", "radon")


def graded(text, key, answers="latex", **fields):
    return grade(reply(text), Item(id="1", prompt="Q?", reference=key, **fields), Grader(answers=answers))


def boxed(answer, key):
    return graded(rf"So we get $\boxed{{{answer}}}$.", key)


def rows(table):
    return [tuple(line.strip().split("  ¦  ")) for line in table.strip().splitlines()]


EQUAL = r"""
    2  ¦  \log_2 12-\log_2 3  ¦  \frac{1}{\sqrt2-1}-\frac{1}{\sqrt2+1}
    2x-5y+9=0  ¦  5y-2x=9  ¦  2x+9=5y  ¦  y=\frac{2x+9}{5}  ¦  x=2.5y-4.5
    x^2+y^2=9  ¦  9=y^2+x^2  ¦  \frac{x^2}{9}+\frac{y^2}{9}=1
    x+y+z=1  ¦  z=1-x-y
    x=1.5  ¦  2x=3  ¦  x=\frac32
    x=5  ¦  x-5=0  ¦  5=x
    y=2x+3  ¦  2x+3  ¦  f(x)=3+2x
    (-\infty,2)\cup(5,\infty)  ¦  x<2 \text{ or } x>5  ¦  x \in (5,+\infty) \cup (-\infty, 2)  ¦  |x-3.5|>1.5
    [0,2]  ¦  0\le f(x)\le 2
    (1,3]  ¦  1<x\le3  ¦  x>1 \text{ and } x \leq 3  ¦  \{x \mid 3 \ge x > 1\}
    x \ne 2  ¦  \mathbb{R}\setminus\{2\}  ¦  (-\infty,2)\cup(2,\infty)
    a+b>2  ¦  4<2b+2a
    2, 9  ¦  9 \text{ and } 2  ¦  x=2 \text{ or } x=9  ¦  x_1=9, x_2=2  ¦  \{2,9\}
    1\pm\sqrt2  ¦  1-\sqrt{2}, \sqrt2+1
    (1,2)  ¦  y=2, x=1  ¦  (x,y)=(1,2)  ¦  \begin{pmatrix}1\\2\end{pmatrix}
    6  ¦  2(3)  ¦  (2)(3)  ¦  4(1.5)  ¦  2\binom{3}{2}  ¦  2\log_2(8)
    6  ¦  m+n=2+4=6  ¦  Area(S)=\frac{ab}{2}=6
    6  ¦  AB=6  ¦  \text{Area} = 6\text{ cm}^2  ¦  x = 2 \cdot 3 = 6  ¦  6 cm
    18  ¦  \binom{4}{2}\binom{3}{1}  ¦  3!\,3  ¦  20-2\frac12+\frac12
    \frac13  ¦  0.\overline{3}  ¦  \frac{1}{3} \approx 0.33
    3.2\times10^{-19}  ¦  q = 32 \cdot 10^{-20}  ¦  3.2e-19
    R(R+r)  ¦  R^2+rR
    7^d p  ¦  p \cdot 7^d
    \lceil n/2 \rceil  ¦  \lfloor (n+1)/2 \rfloor
    \sin 30^\circ  ¦  0.5
    \frac{1}{1990!}  ¦  \dfrac{1}{1990 \cdot 1989!}
    n is prime  ¦  \text{n is prime}  ¦  n \text{ is Prime}
    Yes  ¦  \text{yes}
    10,000\pi  ¦  10^4 \pi
    9:00  ¦  \text{9:00}
"""
UNEQUAL = r"""
    N  ¦  n
    R+r  ¦  2r  ¦  2R
    \frac{M}{m}  ¦  1  ¦  \frac{m}{M}
    \frac{1}{2} m  ¦  \frac{1}{2} M  ¦  \frac{1}{2}
    \Gamma  ¦  \gamma
    2^T  ¦  2  ¦  2^t
    I^2  ¦  -1
    (1, 2^{-60})  ¦  (1, 2^{-61})  ¦  (1, 0)
    2^{-60}  ¦  x=2^{-61}  ¦  0
    0.0000002  ¦  p=0.0000004
    [0, 10^{-9}]  ¦  [0, 10^{-8}]
    10^{-30}x  ¦  10^{-31}x
    2^{200}+n  ¦  2^{200}+2n
    2^{200}+\sqrt2  ¦  2^{200}+\sqrt3
    0  ¦  7x+y-4=0  ¦  xy=0
    9  ¦  x^2+y^2=9  ¦  x^2=9  ¦  x>9  ¦  x \ne 9  ¦  2 \text{ or } 9  ¦  9 \text{ million}
    x=5  ¦  y=5
    c  ¦  a=b=c
    \lfloor n/2 \rfloor  ¦  \lfloor n/3 \rfloor  ¦  \lceil n/2 \rceil  ¦  n/2
    \min(x, 100)  ¦  x
    1,1,2  ¦  1,2,2
    x=1 \text{ or } y=2  ¦  x=2 \text{ or } y=1
    x>0 \text{ or } y>0  ¦  x>0 \text{ and } y>0
    n \text{ is prime}  ¦  n \text{ is even}  ¦  n
    1 and odd prime numbers  ¦  1
    1+2+\ldots+n  ¦  n+3
    3:45  ¦  1:15
    2 3  ¦  5
    f'(x)  ¦  f(x)  ¦  g(x)
"""


@pytest.mark.parametrize("answers", rows(EQUAL), ids=lambda row: row[0])
def test_equal_answers_are_right_for_each_other_and_vote_together(answers):
    ballots = {(one, key): boxed(one, key) for one in answers for key in answers}
    assert [pair for pair, ballot in ballots.items() if not ballot.right] == []
    assert len({ballot.vote for ballot in ballots.values()}) == 1


@pytest.mark.parametrize("answers", rows(UNEQUAL), ids=lambda row: row[0])
def test_unequal_answers_are_right_only_for_themselves(answers):
    right = [(one, key) for one in answers for key in answers if boxed(one, key).right]
    assert right == [(one, one) for one in answers]


def test_a_line_is_itself_however_it_is_scaled_and_no_other():
    draw = random.Random(0)
    for _ in range(8):
        a, b, c, scale = (draw.randint(2, 30) for _ in range(4))
        key = f"{a}x+{b}y={c}"
        same = boxed(f"{scale * c}-{scale * b}y={scale * a}x", key)
        assert same.right and same.vote == boxed(key, key).vote
        assert not boxed(f"{a}x+{b}y={c + 1}", key).right


@pytest.mark.parametrize(
    ("text", "key", "right"),
    [
        (r"The roots are $\boxed{2}$ and $\boxed{9}$.", "2, 9", True),
        (r"$\boxed{-1}, \boxed{4}, \boxed{6}$", "-1, 4, 6", True),
        ("- $x = \\boxed{2}$\n- $x = \\boxed{9}$", "9, 2", True),
        (r"\(x = \boxed{1}\), \(y = \boxed{2}\)", "(1, 2)", True),
        (r"One root is \boxed{2} and the other is \boxed{9}.", "2, 9", True),
        (r"Either $\boxed{2}$ or $\boxed{9}$.", "9", False),
        (r"It is \boxed{2}, but it might also be \boxed{9}.", "9", False),
        ("The roots:\n1. $\\boxed{2}$\n2. $\\boxed{9}$", "2, 9", True),
        (r"\boxed{2} if order matters, otherwise \boxed{9}", "9", False),
        (r"\boxed{2} / \boxed{9}", "9", False),
        (r"\boxed{2}. Or maybe \boxed{9}.", "9", False),
        (r"$\boxed{2}$ (or possibly 9).", "2", False),
        (r"\boxed{0.5} or \boxed{\frac12}", "1/2", True),
        (r"I get \boxed{2}. Wait, no: \boxed{9}.", "9", True),
        (r"I get \boxed{2}. Wait, no: \boxed{9}.", "2, 9", False),
        (r"I get \boxed{0.5}, that is, \boxed{\frac12}.", "1/2", True),
        ("I get \\boxed{2}.\n\nWait, 2 + 7 is \\boxed{9}.", "9", True),
        (r"\boxed{2}. If order mattered, the answer is 9.", "9", False),
        (r"\boxed{9}. Wait, the answer is not 9.", "9", False),
        (r"\boxed{9}. Wait, my answer is 2.", "9", False),
        (r"It leaves \boxed{9} when divided by 12, so our answer is correct.", "9", True),
        (r"a is \boxed{2} and b is \boxed{7}, so the sum is \boxed{9}.", "9", True),
        (r"I get \boxed{2}. Wait, that is wrong. The answer is 9.", "2", False),
        ("\\boxed{2} eggs.\n\nFinal answer: 9", "9", True),
        ("\\boxed{9}\n\n**Final Answer:** There are 9 ways to seat 3.", "9", True),
        (r"The answer is $\boxed{9}$, and the answer is consistent with 3 cases.", "9", True),
        ("#### Final Answer\n\\[ \\boxed{9} \\]", "9", True),
    ],
)
def test_boxes(text, key, right):
    assert graded(text, key).right == right


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("#### 58\n\n#### Verification\nAdding back 12 gives 70, as required.", "58"),
        ("#### 58\n\n#### ✅ Sanity test\n58 + 12 = 70", "58"),
        ("The answer is 58.\n\n#### Explanation\nShe had 70.", "58"),
        ("**Final Answer: 61**\n\nI checked that the answer is consistent with the 3 totals.", "61"),
        ("Answer: 61\nNote that the answer is divisible by 1.", "61"),
        ("The answer is 61. This confirms the answer is correct.", "61"),
        ("The answer is 61. On reflection the answer is 62.", "62"),
        ("The answer is 61. Wait, the answer is not 61.", None),
        ("The answer is 61. Or maybe 62.", None),
        ("#### 61 (maybe 62)", None),
        (r"\boxed{61} or \boxed{62}", None),
        ("She sells 9 eggs at $2 each.\nA: 18", "18"),
        ("__Answer__: 18", "18"),
        ("#### 7x+y-4=0", None),
        ("#### 2x = 18", None),
        ("#### xy = 18", None),
        ("#### 5\n\n#### Double-check: 5 + 2 = 7", "5"),
        ("#### x >= 18", None),
        ("#### x = 18", "18"),
        ("#### P(A) = 1/2", "1/2"),
        ("#### 9 eggs * $2 = $18", "18"),
        ("#### 9 x 2 = 18", "18"),
        *(
            (rf"{opening}Is it \boxed{{20}}? No.{closing}The answer is 30.", "30")
            for opening, closing in (
                ("<thinking>", "</thinking>"),
                ("[THINK]", "[/THINK]"),
                ("<Thought>", "</Thought>"),
                ("", "</reasoning>"),
                ("◁think▷", "◁/think▷"),
                ("<|begin_of_thought|>", "<|end_of_thought|>"),
                ("<|channel|>analysis<|message|>", "<|end|><|channel|>final<|message|>"),
            )
        ),
        ("#### 30\n<reflection>Or #### 20?</reflection>", "30"),
        (r"<thinking>It is \boxed{20}", None),
    ],
)
def test_the_number_that_a_reply_gives(text, vote):
    assert graded(text, "1", "numeric").vote == vote


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("***ANSWER***: ***C***", "C"),
        ("#### C. xenon, not B", "C"),
        ("#### C) xenon, a noble gas", "C"),
        ("Answer: C\n\n#### Why\nThe answer is based on mass.", "C"),
        ("Answer: C\n\n#### Why\nIt is the heaviest.", "C"),
        ("#### A, C and D are all possible", None),
        ("#### A) argon or C) xenon", None),
        ("#### A) argon or xenon", None),
        ("#### A) xenon", None),
        ("The answer is (A), possibly (C).", None),
        (r"\boxed{A} or \boxed{C}", None),
    ],
)
def test_the_choice_that_a_reply_names(text, vote):
    assert graded(text, "C", "choice", choices=GASES).vote == vote


def test_any_of_several_keys_is_right_and_they_vote_apart():
    ballots = [
        graded(f"#### {city}", "Bombay", "exact", also=("Mumbai",)) for city in ("Bombay", "mumbai", "Pune")
    ]
    assert [ballot.right for ballot in ballots] == [True, True, False]
    assert len({ballot.vote for ballot in ballots}) == 3


def public_rows(name):
    return [json.loads(line) for line in gzip.decompress(public_data(name).read_bytes()).splitlines()]


def test_every_public_olympiad_key_equals_itself():
    keys = [row["answer"] for row in public_rows("imo-answerbench/answerbench.jsonl.gz")]
    assert [key for key in keys if not boxed(key, key).right] == []


def test_public_replies_are_graded_as_their_authors_graded_them():
    differing = [
        row["item"]
        for row in public_rows("recorded-replies/math-x8.jsonl.gz")
        for text, right in zip(row["replies"], row["correct"], strict=True)
        if graded(text, row["gold"]).right != right
    ]
    assert differing == [72]  # There the authors' label is wrong.
