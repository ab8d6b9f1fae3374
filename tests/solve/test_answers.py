"""What a solve reads, asks and answers."""

import pytest

from models.errors import UserError
from models.exchange import Finish
from models.jobs import Finished
from tests.solve.support import Solved, drafted, items_of, questions
from tests.sweep.support import item_of, reply


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.txt", "First, one?\nTwo?\n"),
        ("Q.TXT", "\ufeffQuestion\r\n\r\nFirst, one?\r\n\r\n  Two?"),
        ("q.txt", "question\tanswer\nFirst, one?\tSECRET\nTwo?\t\n"),
        ("q.txt", "```text\nFirst, one?\nTwo?\n```\n"),
        ("q.csv", 'Question\n"First, one?"\nTwo?\n'),
        ("q.csv", 'Here it is:\r\n```csv\r\nQuestion\r\n"First, one?"\r\nTwo?\r\n```'),
        ("q.jsonl", '```json\n{"question": "First, one?"}\n{"question": "Two?"}\n```\n'),
        ("q.csv", "My list\nproblem;gold;answer\nFirst, one?;SECRET;other\nTwo?;;\n"),
        ("q.jsonl", '{"question": "First, one?", "answer": {"a": "SECRET"}}\n{"question": "Two?"}\n'),
    ],
)
def test_questions_keep_their_order_and_lose_their_key(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, newline="")
    made = drafted(path)
    asked = [(item["id"], item["prompt"].partition("\n")[0]) for item in items_of(made)]
    assert asked == [("1", "First, one?"), ("2", "Two?")]
    assert "SECRET" not in repr(made)
    assert any("neither read nor sent" in warning for warning in made.warnings) == ("SECRET" in text)


@pytest.mark.parametrize(
    ("name", "text", "flags", "words"),
    [
        ("q.txt", "Let x be 2.\nFind x.\n\nFind y.\n", {}, "lines 1 and 2 may be one question or two"),
        ("q.txt", "Question\n", {}, "no question"),
        ("q.txt", "```\n```\n", {}, "no question"),
        (
            "q.csv",
            "question,correct_answer,incorrect_answer_1\nQ,a,b\n",
            {},
            "would have to come from the key",
        ),
        ("q.csv", "id,question\n1,Q\n1,R\n", {}, "also on line 2"),
        ("q.csv", "question,label\nQ,a\n", {"prompt": "leak.j2"}, "would show the model the answer key"),
        ("q.txt", "Q\n", {"arms": "effort-curve"}, "takes one arm"),
    ],
)
def test_what_is_refused(tmp_path, monkeypatch, name, text, flags, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "leak.j2").write_text("{{ question }} {{ label }}")
    (path := tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=words):
        drafted(path, **flags)


def test_a_question_without_an_answer_says_why_and_holds_no_guess(tmp_path):
    cut, full = reply("#### 7", finish=Finish.LENGTH), reply("#### 7", finish=Finish.CONTEXT_OVERFLOW)
    said = [
        ["#### $1,200", "#### 1200.0"],
        ["#### 1", "#### 2"],
        [cut, cut],
        [full, full],
        ["I give up.", ""],
        ["#### 1", Finished(failure="HTTP 400")],
        [cut, "#### 2.5"],
        ["#### 1", "#### 1"],
    ]
    solved = Solved(
        lambda call: said[int(item_of(call)["id"]) - 1][int(call.key[-1])],
        questions(tmp_path, len(said)),
        arms="offx2",
        answers="numeric",
    )
    del solved.inline.closed["0/000007/0"]
    assert [(each.status, each.answer, each.votes, each.degree) for each in solved.answers] == [
        ("answered", "1200", 2, "unanimous"),
        *((status, None, 0, None) for status in ("tied", "cut", "context", "invalid", "failed")),
        ("answered", "2.5", 1, "split"),
        ("pending", None, 0, None),
    ]
    assert solved.answers[1].tally == [("1", 1), ("2", 1)] and solved.answers[5].error == "HTTP 400"


def test_formulas_vote_by_value_and_stop_early(tmp_path):
    said = [r"\boxed{\frac12}", r"\boxed{3}", r"\boxed{0.5}", r"\boxed{1/2}"]
    solved = Solved(lambda call: said[int(call.key[-1])], questions(tmp_path, 1), arms="lowx8", stop="lead")
    (answer,) = solved.answers
    assert (answer.answer, answer.votes, answer.degree, len(solved.requests)) == (r"\frac12", 3, "strong", 4)


def test_choices_keep_their_order(tmp_path):
    (path := tmp_path / "q.csv").write_text("question,choices,answer\nA gas?,iron|neon,0\n")
    solved = Solved(lambda call: "#### (B) neon", path)
    assert "A. iron\nB. neon" in solved.requests[0].messages[-1].content
    assert (solved.answers[0].answer, solved.answers[0].choice) == ("B", "neon")
