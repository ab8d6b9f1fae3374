"""Scores an object exactly, with nothing but Python.

    python3 verify.py verifier.py best.json

It prints the score, or says why the object is invalid and exits with 1. proofmill's workers score every
object with this very file.
"""

from __future__ import annotations

import inspect
import json
import numbers
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_DIGITS = 1_000  # Of one number. Its exponent may be as large.
MAX_SCORE_DIGITS = 4_000  # Of its numerator, and of its denominator. Python prints no int over 4,300.
VERIFIER = str(Path(__file__).with_name("verifier.py"))

# `float` and NumPy would make NaN or an infinity of these strings, as NumPy would of null.
_NOT_FINITE = re.compile(r"\s*[+-]?(?:nan|inf|infinity)\s*", re.IGNORECASE)


class Invalid(Exception):
    """An object that has no score. The message says why."""


class Broken(Exception):
    """A verifier that does not load."""


def _integer(digits: str) -> int:
    if len(digits.lstrip("-")) > MAX_DIGITS:
        raise Invalid(f"a number has more than {MAX_DIGITS:,} digits")
    return int(digits)


def _fraction(literal: str) -> Fraction:
    mantissa, _, exponent = literal.lower().partition("e")
    whole, _, places = mantissa.partition(".")
    if abs(power := _integer(exponent or "0")) > MAX_DIGITS:
        raise Invalid(f"a number has an exponent beyond {MAX_DIGITS:,}")
    digits, shift = _integer(whole + places), power - len(places)
    return Fraction(digits * 10**shift) if shift >= 0 else Fraction(digits, 10**-shift)


def _constant(name: str) -> NoReturn:
    raise Invalid(f"it holds {name}, which is no finite number")


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise Invalid("it has the same key twice")
    return mapping


def _inspect(value: object, depth: int) -> None:
    if isinstance(value, (list, dict)):
        if depth == MAX_DEPTH:
            raise RecursionError
        for each in value.values() if isinstance(value, dict) else value:
            _inspect(each, depth + 1)
    elif value is None or (isinstance(value, str) and _NOT_FINITE.fullmatch(value)):
        _constant(json.dumps(value))


def read(text: str) -> Any:
    """The JSON value, with each number as an `int` or a `Fraction` that is exactly what was printed."""
    if len(text.strip().encode(errors="replace")) > MAX_BYTES:
        raise Invalid(f"it is longer than {MAX_BYTES:,} bytes")
    try:
        data = json.loads(
            text,
            parse_int=_integer,
            parse_float=_fraction,
            parse_constant=_constant,
            object_pairs_hook=_mapping,
        )
        _inspect(data, 0)
    except json.JSONDecodeError as error:
        near = text[max(0, error.pos - 20) : error.pos + 40]
        raise Invalid(f"it is not JSON ({error}, near {near!r})") from None
    except RecursionError:
        raise Invalid(f"it is nested more than {MAX_DEPTH} deep") from None
    return data


def written(score: Fraction) -> str:
    """The exact value: as a decimal if that ends within 100 places, and otherwise as a fraction."""
    places = next((places for places in range(101) if 10**places % score.denominator == 0), 0)
    if not places:
        return str(score)
    digits = str(abs(score.numerator) * 10**places // score.denominator).rjust(places + 1, "0")
    return f"{'-' * (score < 0)}{digits[:-places]}.{digits[-places:]}"


def _complaint(error: BaseException, path: str) -> str:
    """The error, and the verifier's line that raised it, which is all that a bare `assert` has to say."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    explained = str(error) and frames and (frames[-1].line or "").startswith("raise ")
    place = f" (line {frames[-1].lineno}: {frames[-1].line})" if frames and not explained else ""
    return f"{type(error).__name__}{': ' * bool(str(error))}{error}{place}"


@cache
def load(path: str) -> Callable[[Any], object]:
    """The verifier's `score`. Its assertions hold even under `python -O`."""
    module = sys.modules["verifier"] = ModuleType("verifier")
    module.__file__ = path
    try:
        exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True, optimize=0), vars(module))
    except (Exception, SystemExit) as error:
        raise Broken(_complaint(error, path)) from None
    try:
        score: Callable[[Any], object] = vars(module)["score"]
        inspect.signature(score).bind(None)
    except (KeyError, TypeError, ValueError):
        raise Broken("it has no function score(data)") from None
    return score


def _exactly(score: object) -> Fraction:
    """The value of a score. That of a float is its shortest decimal, which keeps the order of floats."""
    if isinstance(score, bool) or not isinstance(score, (numbers.Real, Decimal)):
        raise Invalid(f"the verifier returned a {type(score).__name__}, not a number")
    if isinstance(score, numbers.Rational):
        value = Fraction(int(score.numerator), int(score.denominator))
    elif (decimal := score if isinstance(score, Decimal) else Decimal(repr(float(score)))).is_finite():
        value = _fraction(str(decimal))
    else:
        raise Invalid(f"the verifier returned {score}, which is not finite")
    if max(abs(value.numerator), value.denominator) >= 10**MAX_SCORE_DIGITS:
        raise Invalid(f"its score has more than {MAX_SCORE_DIGITS:,} digits")
    return value


def judge(text: str, verifier: str = VERIFIER) -> tuple[Fraction, bool]:
    """The object's score, and whether the verifier gave it in floating point."""
    with redirect_stdout(sys.stderr):
        score, data = load(verifier), read(text)
        try:
            given = score(data)
        except (Exception, SystemExit) as error:
            raise Invalid(_complaint(error, verifier)) from None
    return _exactly(given), not isinstance(given, (numbers.Rational, Decimal))


def check(line: str) -> Fraction:
    """The score of a line of JSON, for a program that tests its object before it prints it."""
    return judge(line)[0]


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("Usage: python3 verify.py verifier.py best.json")
    try:
        print(written(judge(Path(sys.argv[2]).read_text(encoding="utf-8-sig"), sys.argv[1])[0]))
    except (OSError, UnicodeError) as error:
        sys.exit(f"Cannot read the object: {error}")
    except Broken as error:
        sys.exit(f"The verifier does not load: {error}")
    except Invalid as error:
        sys.exit(f"The object is invalid: {error}")


if __name__ == "__main__":
    main()
