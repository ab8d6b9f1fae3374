"""The subprocess in which math-verify runs. It reads a JSON line for each answer, and writes one back.

An answer such as 9^9^9^9 cannot be interrupted from Python, so the kernel ends the process instead.
"""

import hashlib
import json
import logging
import re
import resource
import signal
import sys
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify
from sympy.parsing import sympy_parser

MEMORY_BYTES = 2 << 30
DIGITS = 20  # Numbers that agree this far are one vote.

# math-verify's own removal of units is off, since it reads the product 2m as two metres.
_NORMALIZATION = LatexNormalizationConfig(malformed_operators=True, nits=True)
_UNIT = re.compile(r"(?<=[^\s(,=])\s*(?:\\[,; ]\s*)?\\(?:text|mbox|mathrm)\{[^{}\d]{2,}\}(\^\{?\d\}?)?$")
_NAME = (sympy.Symbol, sympy.core.function.AppliedUndef)  # The x of x = 5, or the f(x) of f(x) = 2x.
_INEQUALITY = (sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge, sympy.And)

_parse_expr = sympy_parser.parse_expr


def _atoms_only(text: str, *arguments: Any, **options: Any) -> Any:
    """sympy hands any string that it meets to `eval`; this lets through only a number or a lone name."""
    if not re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?|[A-Za-z]\w*", text):
        raise ValueError("neither a number nor a name")
    return _parse_expr(text, *arguments, **options)


def _parsed(latex: str) -> Any:
    """None if math-verify cannot read all of it."""
    latex = _UNIT.sub("", latex)
    latex = re.sub(r"√(\d+)", r"√{\1}", latex).replace(r"\varnothing", r"\emptyset")
    latex = re.sub(r"^[A-Za-z]{4,}$", r"\\text{\g<0>}", latex)  # A word, and not a product of letters.
    latex = re.sub(r"(?<![\\a-z])(sqrt|pi)\b", r"\\\1", latex.replace("√", r"\sqrt "))
    latex = re.sub(r"\\sqrt\s*\(([^()]*)\)", r"\\sqrt{\1}", latex)
    # math-verify would drop the base from a numeral such as 52_8.
    if numeral := re.fullmatch(r"(\d+)_\{?(\d+)\}?", latex):
        return sympy.Symbol(f"{numeral[1]} in base {numeral[2]}")
    found = parse(
        rf"$\boxed{{{latex}}}$",
        [LatexExtractionConfig(boxed_match_priority=0, normalization_config=_NORMALIZATION)],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,
    )
    if not found:
        return None
    imaginary = {symbol: sympy.I for symbol in found[0].free_symbols if symbol.name == "i"}
    return found[0].subs(imaginary) if imaginary else found[0]


def _point(symbol: Any) -> Any:
    """A fixed, unremarkable value. Expressions that agree there and at its negative are the same."""
    number = int.from_bytes(hashlib.sha256(symbol.name.encode()).digest()[:4])
    return sympy.Rational(number + 2**32, 2**32 + 15)


def _vote(value: Any) -> str:
    """A text that equal values share. A rational number gets the one that `Fraction` gives it."""
    if isinstance(value, sympy.Eq) and (isinstance(value.lhs, _NAME) or not value.free_symbols):
        return _vote(value.rhs)
    if isinstance(value, sympy.FiniteSet) and len({part.lhs for part in value.atoms(sympy.Eq)}) > 1:
        return str(sorted(f"{part.lhs}={_vote(part)}" for part in value.atoms(sympy.Eq)))
    if isinstance(value, _INEQUALITY) and len(value.free_symbols) == 1 and not value.has(sympy.Function):
        value = value.as_set()
    if isinstance(value, sympy.MatrixBase):
        return f"{value.shape}[{', '.join(map(_vote, value))}]"
    if not isinstance(value, sympy.Expr):
        parts = [_vote(part) for part in value.args]
        unordered = isinstance(value, sympy.FiniteSet | sympy.Union | sympy.And)
        return f"{type(value).__name__}({', '.join(sorted(parts) if unordered else parts)})"
    value = value.xreplace({number: sympy.Rational(str(number)) for number in value.atoms(sympy.Float)})
    if value.free_symbols:
        points = ({symbol: sign * _point(symbol) for symbol in value.free_symbols} for sign in (1, -1))
        return f"f={[value.doit().evalf(2 * DIGITS, subs=at).evalf(DIGITS) for at in points]}"
    value = sympy.expand_complex(value.doit())
    if value.has(sympy.nan, sympy.zoo):
        raise ValueError("undefined")
    near = value.evalf(2 * DIGITS)
    if not value.is_Rational and near.is_Number:
        value = sympy.simplify(value)
    return str(value if value.is_Rational else near.evalf(DIGITS))


def judge(answer: str, reference: str) -> tuple[str | None, bool]:
    """The answer's vote, and whether it equals the reference."""
    try:
        given = _parsed(answer)
        if given is None:
            return None, False
        vote = _vote(given)
        wanted = _parsed(reference)
        if wanted is None:
            return vote, False
        # math-verify rounds, and so takes any two tiny numbers for equal.
        if all(getattr(side, "is_number", False) is True for side in (given, wanted)):
            return vote, vote == _vote(wanted)
        equal = verify(wanted, given, allow_set_relation_comp=True, timeout_seconds=None)
        return vote, bool(equal)
    except Exception:  # sympy raises every kind of error on input that makes no sense.
        return None, False


def main() -> None:
    logging.disable()
    sympy_parser.parse_expr = _atoms_only
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    for line in sys.stdin:
        answer, reference, cpu_seconds = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        print(json.dumps(judge(answer, reference)), flush=True)


if __name__ == "__main__":
    main()
