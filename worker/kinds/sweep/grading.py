"""Turns a reply into a ballot: a vote, which never depends on the answer key, and a verdict, which does."""

import hashlib
import re
from collections.abc import Sequence
from string import ascii_uppercase

from models.exchange import Finish, Reply
from worker.kinds.sweep import countdown
from worker.kinds.sweep.design import Answers, Grader, Item
from worker.kinds.sweep.extraction import extract, final_text, plain_signs, tidy, without_text_commands
from worker.kinds.sweep.judges import GraderFailed, math_verify, run_command
from worker.kinds.sweep.numerals import number_in_words, plain_number
from worker.kinds.sweep.samples import Ballot

MAX_STORED = 80  # Characters of a vote or an answer; the reply itself is kept whole.

_LETTER = re.compile(r"(?:option |choice |选项?)?[(\[]?([a-z])(?:选项|(?:[)\].:,、]| -| \()(.*))?")
_SECOND_LETTER = re.compile(r"(?:\W*(?:or|and|[a-z])\b)+\W*")  # The rest of `(A) or (B)`.
_PROSE = re.compile(r"(?<![\\a-z])[a-z]{2,},? +[a-z]{2,}", re.I)
_VARIABLE = re.compile(r"\d +(?:[a-z]{1,3}|sqrt)\b", re.I)  # In algebra, `2 xy` is not 2 of some unit.
_FORMULA = re.compile(r"[\\\d]")
_NO_ARITHMETIC = re.compile(r"\d(?: +|:)\d")  # math-verify would add `2 3`, and divide a time of day.
_SEVERAL_EQUATIONS = re.compile(r"=[^=]*(?:\b(?:or|and)\b|[,;] )[^=]*=")
_TIMES = re.compile(r"(?<=\d) x (?=\d)")
_BOXED_TARGET = re.compile(r"\\boxed\{(\d+)\}")  # In Countdown, the answer is the expression before it.

Judged = tuple[str | None, bool]  # The vote, and whether it is right.


def _words(text: str) -> str:
    return " ".join(tidy(without_text_commands(plain_signs(text))).strip("\"'“”").casefold().split())


def choice(answer: str, choices: Sequence[str]) -> str | None:
    """The letter of the choice that an answer names, by that letter or by its text."""
    words = _words(answer.replace("**", "").replace("\\ ", " "))
    letters = ascii_uppercase[: len(choices) or None]
    if len(words) == 1 and words.upper() in letters:
        return words.upper()
    named = [
        letter
        for letter, text in zip(letters.lower(), map(_words, choices), strict=False)
        if words in (text, f"{letter} {text}", f"{text} ({letter})")
    ]
    if not named and (match := _LETTER.fullmatch(words)) and not _SECOND_LETTER.fullmatch(match[2] or ""):
        named = [match[1]]
    return named[0].upper() if len(named) == 1 and named[0].upper() in letters else None


def _mathematical(answer: str, reference: str) -> Judged:
    """Plain numbers are compared here, exactly and at once; the rest go to math-verify."""
    given, wanted = (None if _VARIABLE.search(text) else plain_number(text) for text in (answer, reference))
    if given is None:
        if _PROSE.search(re.sub(r"\\(?:text|mbox)\s*\{[^{}]*\}", "", answer)):
            return None, False
        return math_verify(answer, reference if wanted is None else str(wanted))
    if wanted is None:
        return str(given), math_verify(str(given), reference)[1]
    return str(given), given == wanted


def _numeric(answer: str, reference: str, offered: bool) -> Judged:
    """A number inside a sentence counts only if the reply offers that sentence as its answer."""
    result = _TIMES.sub(" * ", tidy(answer.rpartition("=")[2]))
    given = plain_number(result)
    if given is None and offered:
        given = number_in_words(result)
    unreadable = given is None and (_NO_ARITHMETIC.search(result) or not _FORMULA.search(result))
    if unreadable or _SEVERAL_EQUATIONS.search(answer):
        return None, False
    vote, right = _mathematical(result if given is None else str(given), str(plain_number(reference)))
    return (vote, right) if vote and plain_number(vote) is not None else (None, False)


def _judge(answer: str, item: Item, answers: Answers, offered: bool) -> Judged:
    match answers:
        case Answers.COUNTDOWN:
            value = countdown.value(answer, item.numbers)
            return (None, False) if value is None else (str(value), str(value) == item.reference)
        case Answers.NUMERIC:
            return _numeric(answer, item.reference, offered)
        case Answers.LATEX:
            return _mathematical(answer, tidy(plain_signs(item.reference)))
        case Answers.CHOICE:
            letter = choice(answer, item.choices)
            return letter, letter is not None and letter == choice(item.reference, item.choices)
    return _words(answer) or None, _words(answer) == _words(item.reference)


def _short(text: str) -> str:
    if len(text) <= MAX_STORED:
        return text
    return f"{text[: MAX_STORED - 17]}…{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def _literal_vote(answer: str) -> str:
    """For when no built-in grader says what equals what."""
    number = plain_number(answer)
    return _words(answer) if number is None else str(number)


def grade(reply: Reply, item: Item, grader: Grader) -> Ballot:
    """A reply that did not end cleanly is spoiled: `#### 12` may be the start of `#### 125`."""
    answer, offered = extract(_BOXED_TARGET.sub(r"\1", reply.text) if item.numbers else reply.text)
    if answer is None or reply.finish is not Finish.STOP:
        return Ballot()
    vote: str | None
    ungraded = None
    try:
        if grader.answers is Answers.COMMAND:
            case = {"id": item.id, "prompt": item.prompt, "reference": item.reference, "answer": answer}
            case["reply"] = final_text(reply.text)
            vote, right = _literal_vote(answer), run_command(grader.command, case)
        else:
            vote, right = _judge(answer, item, grader.answers, offered)
    except GraderFailed as failure:
        vote, right, ungraded = _literal_vote(answer), False, str(failure)
    written = None if answer == vote else _short(answer)
    return Ballot(vote=vote and _short(vote), answer=written, right=right, ungraded=ungraded)
