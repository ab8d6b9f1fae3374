"""Reads which of an item's choices an answer names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from worker.kinds.sweep.extraction import plain_signs, tidy, without_text_commands

_LETTER = re.compile(r"(?:option |choice |选项?)?[(\[]?([a-z])(?:选项|(?:[)\].:,、]| -| \()(.*))?", re.I)
_ONLY_LETTERS = re.compile(r"(?:\W*(?:or|and|[a-z])\b)+\W*", re.I)  # The rest of `(a) or (b)`.
_NEGATED = re.compile(r"\bnot\b.*", re.I)
_WITH_CLAUSE = re.compile(
    r"\(?([A-Z])\)?((?: (?!or |and |not )[^\W\d_]{2,},?){3} .+)"
)  # `B because it is so`.
_OTHER_LETTER = re.compile(r"(?<![\w'])(?!I |A [a-z])([A-Z])(?![\w'])|\(([a-z])\)|\b([a-z])\)")


def _cased(text: str) -> str:
    return " ".join(tidy(without_text_commands(plain_signs(text))).strip("\"'“”").split())


def words(text: str) -> str:
    """The text without markup, letter case and extra spaces."""
    return _cased(text).casefold()


def _names_another(rest: str, letter: str, choices: dict[str, str]) -> bool:
    """Whether what follows a letter names a second choice, by its letter or by its text."""
    if _ONLY_LETTERS.fullmatch(rest) and words(rest.strip(" ()")) != choices[letter].casefold():
        return True
    rest = _NEGATED.sub("", re.sub(re.escape(choices[letter]), "", rest, count=1, flags=re.I))
    others = {other: text.casefold() for other, text in choices.items() if other != letter}
    if any("".join(found).upper() in others for found in _OTHER_LETTER.findall(rest)):
        return True
    return any(
        text and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", rest.casefold()) for text in others.values()
    )


def _by_letter(said: str, choices: dict[str, str], is_marked: bool) -> list[str]:
    """The letter that an answer starts with, unless what follows leaves that open."""
    if is_marked and (clause := _WITH_CLAUSE.fullmatch(said)) and not _OTHER_LETTER.search(clause[2]):
        return [clause[1]] if clause[1] in choices else []
    match = _LETTER.fullmatch(said)
    if not match or (letter := match[1].upper()) not in choices:
        return []
    rest = match[2] or ""
    # An unmarked last line may only discuss a choice, as `C. Oslo is wrong` does.
    is_sentence = len(rest.split()) > 2 and words(rest.strip(" ()")) != choices[letter].casefold()
    return [] if (is_sentence and not is_marked) or _names_another(rest, letter, choices) else [letter]


def choice(answer: str, choices: Sequence[str], *, is_marked: bool = True) -> str | None:
    """The letter of the one choice that an answer names, by that letter or by its text."""
    said = _cased(answer.replace("**", "").replace("\\ ", " "))
    if len(said) == 1 and said.upper() in ascii_uppercase[: len(choices) or None]:
        return said.upper()
    texts = dict(zip(ascii_uppercase, map(_cased, choices or [""] * len(ascii_uppercase)), strict=False))
    named = [
        letter
        for letter, text in texts.items()
        if text and said.casefold() in map(str.casefold, (text, f"{letter} {text}", f"{text} ({letter})"))
    ]
    if len(named) > 1:  # Choices may differ in case alone, as Co and CO do.
        named = [letter for letter in named if texts[letter] in said]
    elif not named:
        named = _by_letter(said, texts, is_marked)
    return named[0] if len(named) == 1 else None
