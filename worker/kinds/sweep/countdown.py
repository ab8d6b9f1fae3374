"""Countdown: reach a target with + - * /, using each number once, through whole numbers of 0 or more."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

MAX_EXPRESSION = 200  # Characters; seven numbers, fully bracketed, need about 60.
LISTED = 4  # The solver lists every value of up to this many numbers, and works back from the target above.

_END = "end"
_NUMBER = re.compile(r"\d+")
_IMPLIED_TIMES = re.compile(r"(?<=[\d)])\s*(?=\()|(?<=\))\s*(?=\d)")
_SPELLINGS = {
    "*": re.compile(r"\\times|\\cdot|\\\*|[×x·⋅∗]"),
    "/": re.compile(r"\\div|÷"),
    "(": re.compile(r"[\[{]"),
    ")": re.compile(r"[\]}]"),
    " ": re.compile(r"\\left|\\right|\\[bB]igg?[lr]?|\\[,;! ]"),
}
_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")

Numbers = tuple[int, ...]


def _apply(left: int, sign: str, right: int) -> int | None:
    """The result of a step, or None if it is illegal."""
    if sign == "/":
        return left // right if right and left % right == 0 else None
    if sign == "-":
        return left - right if left >= right else None
    return left + right if sign == "+" else left * right


def _steps(one: int, other: int) -> Iterator[tuple[int, str, bool]]:
    """Each legal result of two values, its sign, and whether `other` stands first."""
    for sign in "+-*/":
        for swapped in (False, True) if sign in "-/" else (False,):
            if (result := _apply(other, sign, one) if swapped else _apply(one, sign, other)) is not None:
                yield result, sign, swapped


def _splits(numbers: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Every way to part the numbers in two, the smaller part first."""
    for size in range(1, len(numbers) // 2 + 1):
        for chosen in combinations(range(len(numbers)), size):
            rest = tuple(number for at, number in enumerate(numbers) if at not in chosen)
            yield tuple(numbers[at] for at in chosen), rest


def _joined(one: str, sign: str, other: str, swapped: bool) -> str:
    return f"({other} {sign} {one})" if swapped else f"({one} {sign} {other})"


def solve(numbers: Sequence[int], target: int) -> str | None:
    @cache
    def values(part: Numbers) -> dict[int, str]:
        if len(part) == 1:
            return {part[0]: str(part[0])}
        return {
            result: _joined(one_text, sign, other_text, swapped)
            for few, rest in _splits(part)
            for one, one_text in values(few).items()
            for other, other_text in values(rest).items()
            for result, sign, swapped in _steps(one, other)
        }

    @cache
    def reach(part: Numbers, goal: int) -> str | None:
        if len(part) <= LISTED:
            return values(part).get(goal)
        for few, rest in _splits(part):
            for one, text in values(few).items():
                # Any step that makes the goal is undone by a step from the goal; zero times anything is not.
                others = [sum(rest)] if one == goal == 0 else [other for other, _, _ in _steps(one, goal)]
                for other in others:
                    for result, sign, swapped in _steps(one, other):
                        if result == goal and (other_text := reach(rest, other)):
                            return _joined(text, sign, other_text, swapped)
        return None

    return reach(tuple(sorted(numbers)), target)


def _evaluate(tokens: list[str], ranks: tuple[str, ...] = ("+-", "*/")) -> int:
    """Takes an expression off `tokens`, which are in reverse order. Raises ValueError if it is illegal."""
    if not ranks:
        if (token := tokens.pop()) != "(":
            return int(token)
        inner = _evaluate(tokens)
        if tokens.pop() != ")":
            raise ValueError("a bracket is left open")
        return inner
    result = _evaluate(tokens, ranks[1:])
    while tokens[-1] in ranks[0]:
        step = _apply(result, tokens.pop(), _evaluate(tokens, ranks[1:]))
        if step is None:
            raise ValueError("a step leaves the whole numbers")
        result = step
    return result


def value(answer: str, numbers: Sequence[int]) -> int | None:
    """What a legal expression comes to. A label, and a result that it claims, are ignored."""
    text = max(re.split("[=:→]", answer), key=lambda side: len(_NUMBER.findall(side))).strip(" *$`")
    if len(text) > MAX_EXPRESSION or sorted(map(int, _NUMBER.findall(text))) != sorted(numbers):
        return None
    for _ in range(text.count("frac")):
        text = _FRACTION.sub(r"((\1)/(\2))", text)
    for plain, spelling in _SPELLINGS.items():
        text = spelling.sub(plain, text)
    tokens = [_END, *reversed(re.findall(r"\d+|\S", _IMPLIED_TIMES.sub("*", text)))]
    try:
        result = _evaluate(tokens)
    except ValueError:
        return None
    return result if tokens == [_END] else None
