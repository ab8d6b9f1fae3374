"""Reads the shape of an answer: a list, a tuple, a set, an equation or an inequality of expressions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import sympy

from worker.kinds.sweep import latex
from worker.kinds.sweep.forms import Form
from worker.kinds.sweep.values import digest, parsed, text_of, text_up_to_factor

MAX_SIGNS = 3  # Each ± doubles the answers.

_OR = r",? *\bor\b"
_AND = r"(?:[,;] *)?\band\b|;|,(?!\d{3}(?!\d))|(?<!\d),"  # Not the comma of 10,000.
_LETTER = r"(?:[^\W\d_]|\\(?!pi\b|infty|sin|cos|tan|log|ln|sqrt|frac)[A-Za-z]+)"
_SYMBOL = rf"{_LETTER}(?:_ *(?:\w|\{{.*\}}))?"
_QUANTITY = re.compile(r"[A-Za-z ]{4,}(?:_\{\w+\}|_\w|\([\w ]+\))?")  # A word: Area, Area(S).
# What may stand before `=` in an answer: x, a_n, f(x), f'(2), AB, ∠A, Area, (x, y).
_NAME = re.compile(
    rf"{_SYMBOL}|{_SYMBOL}(?:'*|\^\{{-1\}})\([^()+]*\)|(?:m? ?\\angle|\\triangle|∠)? *[A-Z]{{1,4}}"
    rf"|{_QUANTITY.pattern}"
    rf"|\\(?:vec|overline|bar|hat)\{{\w+\}}|\({_SYMBOL}(?:, *{_SYMBOL})+\)|\\frac\{{d\w\}}\{{d\w\}}|\w'"
)
_ROOT = re.compile(r"([rtxyz]|\\lambda|\\theta)_\{?[\d,]+\}?")  # x_1 and x_2 are two values of x.
_RELATIONS = {"<": sympy.Lt, "≤": sympy.Le, ">": sympy.Gt, "≥": sympy.Ge, "≠": sympy.Ne}
_RELATION = f"[{''.join(_RELATIONS)}]"
_SET_BUILDER = re.compile(r"[a-z](?: *∈ *\\mathbb\{R\})? *[|:](.*)")


@dataclass(frozen=True)
class _Shape:
    form: Form
    name: str | None = None  # What stood before its `=`.
    points: Any = None  # The real numbers that it covers, if it can be read so.
    is_range: bool = False  # It can be read in no other way, unlike (1, 2).
    members: tuple[str, ...] = ()  # The votes of a list's entries.


def _listed(votes: Sequence[str], points: Any = None) -> _Shape:
    """A list whose order does not count. One answer that is given several times is that answer."""
    text = votes[0] if len(set(votes)) == 1 else f"{{{', '.join(sorted(votes))}}}"
    return _Shape(Form.of(text), points=points, members=tuple(votes))


def _set_text(points: Any) -> str:
    if isinstance(points, sympy.Interval):
        ends = f"{text_of(points.start)}, {text_of(points.end)}"
        return f"{'[('[bool(points.left_open)]}{ends}{'])'[bool(points.right_open)]}"
    if isinstance(points, sympy.FiniteSet):
        return _listed([*map(text_of, points.args)]).form.vote
    return " ∪ ".join(sorted(map(_set_text, points.args))) if isinstance(points, sympy.Union) else str(points)


def _range(points: Any, subject: str | None = None) -> _Shape:
    return _Shape(replace(Form.of(_set_text(points)), subject=subject), subject, points, is_range=True)


def _expression(text: str) -> _Shape:
    if latex.has_words(text):
        raise ValueError("prose")
    value = parsed(text)
    if isinstance(value, sympy.Set):
        return _range(value)
    if isinstance(value, sympy.MatrixBase):  # A column is a vector, as a tuple is.
        shape = "" if value.cols == 1 else value.shape
        return _Shape(Form.of(f"{shape}({', '.join(map(text_of, value))})"))
    points = sympy.FiniteSet(value) if value.is_number else None
    return _Shape(Form.of(text_of(value)), points=points)


def _in_brackets(opening: str, inside: str, closing: str) -> _Shape:
    if opening == "{":
        builder = _SET_BUILDER.fullmatch(inside)
        return _read(builder[1].strip() if builder else inside.replace(",", ", "))
    parts = [_read(entry) for entry in latex.split(inside, "[,;]")]
    if len(parts) == 1 and opening + closing in ("()", "[]"):
        return parts[0]
    form = Form.of(f"{opening}{', '.join(part.form.vote for part in parts)}{closing}")
    ends = [end for part in parts if isinstance(part.points, sympy.FiniteSet) for end in part.points]
    if len(parts) == len(ends) == 2 and (ends[1] - ends[0]).is_extended_positive:
        points = sympy.Interval(*ends, opening == "(", closing == ")")
        return _Shape(form, points=points) if points.measure.is_finite else _range(points)
    return _Shape(form)


def _solved(zero: Any) -> Any:
    """An equation solved for one variable, y before any other, so that all its forms vote together."""
    names = sorted(zero.free_symbols, key=lambda name: (name.name != "y", name.name))
    for name in names:
        if (slope := zero.diff(name)) != 0 and not slope.has(name):
            found = -zero.subs(name, 0) / slope
            if found.free_symbols == {*names} - {name}:  # xy = 0 says more than y = 0.
                return found
    return None


def _equation(left: str, right: str) -> _Shape:
    named = bool(_NAME.fullmatch(left))
    if not named and re.fullmatch(_LETTER, right):
        return _equation(right, left)
    is_letter, given = bool(re.fullmatch(_LETTER, left)), _read(right)
    if named and not (is_letter and not given.members and given.form.vote.startswith("f=")):
        # The value holds no variable, or the name is no variable: there is nothing to move around.
        alone = is_letter and isinstance(given.points, sympy.FiniteSet) and len(given.points) == 1
        moved = text_up_to_factor(parsed(left) - given.points.args[0]) if alone and left not in "ei" else None
        return replace(
            given, name=left, form=replace(given.form, equation=moved, subject=left * is_letter or None)
        )
    first, second = parsed(left), parsed(right)
    if not (first - second).free_symbols:  # Arithmetic, and its result.
        return given
    zero = sympy.together(first - second).as_numer_denom()[0]
    equation = text_up_to_factor(zero)
    assigns = named and not second.has(first)
    if assigns and not {"x", "y"} <= {name.name for name in zero.free_symbols}:
        vote = given.form.vote
    else:
        vote = f"0={equation}" if (solved := _solved(zero)) is None else text_of(solved)
    name = left if assigns else None
    return _Shape(Form(vote, given.form.value if assigns else None, equation, name), name)


def _inequality(text: str) -> _Shape:
    text = re.sub(rf"(?<={_RELATION}) *f\(x\) *(?={_RELATION})", " y ", text)  # The range of a function.
    sides, signs = [*map(parsed, latex.split(text, _RELATION))], re.findall(_RELATION, text)
    steps = list(zip(signs, pairwise(sides), strict=True))
    names = set().union(*(side.free_symbols for side in sides))
    if len(names) == 1 and not any(side.has(sympy.floor, sympy.ceiling) for side in sides):
        name, real = names.pop(), sympy.Symbol("x", real=True)
        relations = (_RELATIONS[sign]((a - b).subs(name, real), 0) for sign, (a, b) in steps)
        ranges = (relation.as_set() for relation in relations)
        return _range(sympy.Intersection(sympy.Reals, *ranges), name.name)
    texts = [
        (sign in "≤≥", sign == "≠", text_up_to_factor(b - a if sign in "<≤" else a - b, signed=sign != "≠"))
        for sign, (a, b) in steps
    ]
    return _Shape(Form.of(f"<{digest(sorted(texts))}"))


def _several(parts: Sequence[_Shape], *, alternatives: bool) -> _Shape:
    names = {_ROOT.sub(r"\1", part.name) for part in parts if part.name}
    covered = [part.points for part in parts]
    known = all(points is not None for points in covered)
    if len(names) > 1:
        ordered = sorted(parts, key=lambda part: (part.name or "", part.form.vote))
        if not alternatives and len(names) == len(parts):
            return _Shape(Form.of(f"({', '.join(part.form.value or part.form.vote for part in ordered)})"))
        return _listed([f"{part.name}={part.form.vote}" for part in ordered])
    if known and any(part.is_range for part in parts):
        both = sympy.EmptySet if alternatives else sympy.Intersection(*covered)
        return _range(sympy.Union(*covered) if both.is_empty else both, next(iter(names), None))
    votes = [vote for part in parts for vote in part.members or [part.form.vote]]
    if not alternatives and any(part.is_range or part.form.vote.startswith("<") for part in parts):
        votes.append("and")
    return _listed(votes, sympy.Union(*covered) if known else None)


def _with_each_sign(text: str) -> list[str]:
    if text.count("±") > MAX_SIGNS:
        raise ValueError("too many answers")
    count = -1 if "∓" in text else 1
    return [text.replace("±", one, count).replace("∓", other) for one, other in ("+-", "-+")]


def _read(text: str) -> _Shape:
    for separator in (_OR, _AND):
        if len(entries := latex.split(text, separator)) > 1:
            return _several([*map(_read, entries)], alternatives=separator == _OR)
    if (inside := latex.bracketed(text)) and inside[0] == "{":
        return _in_brackets(*inside)
    if "±" in text:
        return _several([*map(_read, _with_each_sign(text))], alternatives=True)
    if len(sides := latex.split(text, "≈")) > 1:
        return _read("=".join(sides) if _NAME.fullmatch(sides[0]) else sides[0])
    if len(sides := latex.split(text, "[=∈]")) > 1:
        if len(sides) > 2 and not _QUANTITY.fullmatch(sides[0]):
            if not all(parsed(side).is_number for side in sides[1:-1]):
                raise ValueError("several equations")
            if not _NAME.fullmatch(sides[0]):  # A sum that is worked out, as in m + n = 5 + 24 = 29.
                return _read(sides[-1])
        return _equation(sides[0], sides[-1])
    if len(latex.split(text, _RELATION)) > 1:
        return _inequality(text)
    if len(entries := latex.split(text, "∪")) > 1:
        parts = [*map(_read, entries)]
        if any(part.points is None for part in parts):
            return _Shape(Form.of(" ∪ ".join(sorted(part.form.vote for part in parts))))
        return _range(sympy.Union(*(part.points for part in parts)))
    return _in_brackets(*inside) if inside else _expression(text)


def read(answer: str) -> Form:
    """An answer's form. Raises an error of any kind if it is not mathematics that can be compared."""
    return _read(latex.plain(answer)).form
