"""Turns a reply into a ballot: a vote, which never depends on the answer key, and a verdict, which does."""

import hashlib
import re
from decimal import Context

from models.exchange import Finish, Reply
from worker.kinds.sweep import countdown, latex
from worker.kinds.sweep.design import Answers, Grader, Item
from worker.kinds.sweep.extraction import extract, plain_signs, tidy
from worker.kinds.sweep.forms import Form
from worker.kinds.sweep.multiple_choice import choice, words
from worker.kinds.sweep.numerals import only_number, plain_number, without_clause
from worker.kinds.sweep.programs import GraderFailed, read_mathematics, run_command
from worker.kinds.sweep.samples import Ballot
from worker.kinds.sweep.thinking import final_text

MAX_STORED = 80  # Characters of a vote or an answer; the reply itself is kept whole.
VOTE_DIGITS = 20  # Of an irrational number.
NOT_JUDGED = "the judge has not been asked"

_VARIABLE = re.compile(r"[\d}](?:\s|\\[,;: ]|~)+(?:[a-z]{1,3}|sqrt)\b", re.I)  # `2 xy` is not 2 of some unit.
_FORMULA = re.compile(r"[\\\d]")
_SEVERAL_EQUATIONS = re.compile(r"=[^=]*(?:\b(?:or|and)\b|[,;] )[^=]*=")
_TIMES = re.compile(r"(?<=\d) x (?=\$?\d)")
_SUBSCRIPT_OR_ARGUMENT = re.compile(r"_\{[^{}]*\}|_\w+|(?<=[A-Za-z])\([^()]*\)|\\text\{[^{}]*\}")
_UNKNOWN = re.compile(r"(?<![\\A-Za-z'])(?<!\d )[A-Za-z](?![A-Za-z'])|\d[a-z]{2}\b(?<!km|cm|kg|mm)")
_OPERATION = re.compile(r"[-+*/^|]|\d[A-Za-z]|\\(?:frac|sqrt|sin|cos|tan|log|ln|cdot|times)")
_PRODUCT = re.compile(r" *(?:[a-z]{2}|xyz|abc) *")
_ONLY_A_NUMBER = re.compile(r"(?:[-+\d.,/ {}]|\\[dt]?frac)+")
# In Countdown a marked number is the target, and the answer is the expression before it.
_MARKED_TARGET = re.compile(r"\\boxed\{(\d+)\}|answer(?: is|:)[ *$]*(\d+)[*$.]*$", re.I | re.M)

Judged = tuple[str | None, bool]  # The vote, and whether it is right.


def form_of(text: str) -> Form:
    """An answer's form. Plain numbers are read here, exactly; what sympy cannot read is kept as text."""
    is_bare = not _VARIABLE.search(text) and not latex.STATEMENT.search(text)
    if is_bare and (number := plain_number(text)) is not None:
        return Form.of(str(number))
    return read_mathematics(text) or Form.of(latex.spelling(text), is_text=True)


def _vote(form: Form) -> str:
    irrational = re.fullmatch(r"-?\d+\.\d{21,}", form.vote)
    return str(Context(VOTE_DIGITS).create_decimal(form.vote)) if irrational else form.vote


def _mathematical(answer: str, keys: tuple[str, ...], is_marked: bool) -> Judged:
    given = form_of(answer)
    if given.is_text and (not is_marked or not re.search(r"\w", answer)):
        return None, False
    return _vote(given), any(given.equals(form_of(tidy(plain_signs(key)))) for key in keys)


def _is_unsolved(answer: str) -> bool:
    """Whether it is an equation or inequality in unknowns. `x = 5` and `9 eggs * $2 = $18` are not."""
    left, equals, _ = _TIMES.sub(" * ", answer).partition("=")
    left = _SUBSCRIPT_OR_ARGUMENT.sub("", left.rpartition(":")[2].replace("**", ""))
    in_unknowns = (_UNKNOWN.search(left) and _OPERATION.search(left)) or _PRODUCT.fullmatch(left)
    return bool(equals and (in_unknowns or left.endswith(("<", ">", "!", r"\not"))))


def _numeric(answer: str, keys: tuple[str, ...], is_marked: bool) -> Judged:
    """Grades a number. One inside a sentence counts only if that sentence is marked as the answer."""
    if _SEVERAL_EQUATIONS.search(answer) or _is_unsolved(answer) or re.search(r"\bor\b.*=", answer):
        return None, False
    result = _TIMES.sub(" * ", tidy(answer.rpartition("=")[2].strip().removeprefix("≈")))
    number = plain_number(result)
    if number is None and is_marked:
        number = only_number(result)
    if number is not None:
        return str(number), number in map(plain_number, keys)
    given = read_mathematics(result) if _FORMULA.search(result) and ":" not in result else None
    if given is None or not re.fullmatch(r"-?[\d./]+", given.vote):
        return None, False
    return _vote(given), given.value in [str(plain_number(key)) for key in keys]


def _compare(answer: str, item: Item, answers: Answers, is_marked: bool) -> Judged:
    keys = item.references
    match answers:
        case Answers.COUNTDOWN:
            value = countdown.value(answer, item.numbers)
            return (None, False) if value is None else (str(value), str(value) == item.reference)
        case Answers.NUMERIC:
            return _numeric(without_clause(answer) if is_marked else answer, keys, is_marked)
        case Answers.LATEX:
            return _mathematical(answer, keys, is_marked)
        case Answers.CHOICE:
            letter = choice(answer, item.choices, is_marked=is_marked)
            return letter, letter is not None and any(letter == choice(key, item.choices) for key in keys)
    return words(answer) or None, words(answer) in map(words, keys)


def _short(text: str) -> str:
    if len(text) <= MAX_STORED:
        return text
    return f"{text[: MAX_STORED - 17]}…{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def _literal_vote(answer: str) -> str:
    """A vote by number or wording alone, for when no built-in grader says what equals what."""
    number = plain_number(answer)
    return words(answer) if number is None else str(number)


def _for_the_judge(answer: str) -> Ballot:
    """A ballot that keeps the whole answer. Units count, since the judge is asked once for each vote."""
    number = plain_number(answer) if _ONLY_A_NUMBER.fullmatch(answer) else None
    vote = _short(latex.wording(answer) if number is None else str(number))
    return Ballot(vote=vote or None, answer=None if answer == vote else answer, ungraded=NOT_JUDGED)


def grade(reply: Reply, item: Item, grader: Grader) -> Ballot:
    """A reply's ballot. One that did not end cleanly is invalid: `#### 12` may be the start of `#### 125`."""
    text = _MARKED_TARGET.sub(r"\1\2", reply.text) if item.numbers else reply.text
    answer, is_marked, rivals = extract(text, whole=grader.answers is Answers.JUDGE)
    if answer is None or reply.finish is not Finish.STOP:
        return Ballot()
    if grader.answers is Answers.JUDGE:
        return _for_the_judge(answer)
    vote: str | None
    ungraded = None
    try:
        if grader.answers is Answers.COMMAND:
            answer = " or ".join({_literal_vote(each): each for each in (*rivals, answer)}.values())
            case = {"id": item.id, "prompt": item.prompt, "reference": item.reference, "answer": answer}
            also = {"references": item.references} if item.also else {}
            vote = _literal_vote(answer)
            right = bool(grader.command) and run_command(
                grader.command, case | also | {"reply": final_text(reply.text)}
            )
        else:
            vote, right = _compare(answer, item, grader.answers, is_marked)
            if vote and {_compare(rival, item, grader.answers, False)[0] for rival in rivals} - {vote, None}:
                vote, right = None, False
    except GraderFailed as failure:
        vote, right, ungraded = _literal_vote(answer), False, str(failure)
    written = None if answer == vote else _short(answer)
    return Ballot(vote=vote and _short(vote), answer=written, right=right, ungraded=ungraded)
