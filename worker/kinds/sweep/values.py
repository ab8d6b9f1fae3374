"""One expression as a sympy value, and a text that equal values share. Only `symbolic` imports this."""

import hashlib
import re
from fractions import Fraction
from typing import Any

import sympy
from latex2sympy2_extended import NormalizationConfig, latex2sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig

DIGITS = 50  # Irrational values that agree this far, after any whole part, are equal.
GUARD_DIGITS = 30  # Computed beyond those, against rounding.
MAX_DIGITS = 3000
WHOLE = "kmnN"  # Beside a floor or a ceiling these stand for whole numbers.
# The sizes at which formulas are compared. Those with a kink or a step are tried further out as well.
SIZES, FAR_SIZES = (1, 1, 0.2, 3, 3, 7), (0.02, 11, 17, 29, 53, 97, 211, 1009, 5003, 100_003)

_NORMALIZATION = NormalizationConfig(malformed_operators=True, boxed="none")
_CONVERSION = ConversionConfig(interpret_as_mixed_fractions=False, lowercase_symbols=False)
_STEPS = (sympy.floor, sympy.ceiling, sympy.Mod)
_KINKS = (*_STEPS, sympy.Abs, sympy.Min, sympy.Max)
# What the parser would misread: `2 3`, a time of day, a ratio of three, `n!!`, `f'`, an inverse, dots.
_UNREADABLE = re.compile(r"(?<![_^\d])\d+ +\d|\d:[0-5]\d(?!\d)|:.*:|!!|'|[fgh]\^\{-1|…|mod|[<>≤≥≠=±∓]")
_DECIMAL = re.compile(r"(?<![\d.])(?:\d*\.\d+(?:[eE][-+]?\d{1,3})?|\d+[eE]-\d\d?$)")
_OWN_LETTER = re.compile(r"\\(?:begin|end|mathbb)\{\w+\}|_\{[^{}]*\}|_\w|\\[A-Za-z]+\(?|[ITd]")
# The parser takes these for a constant, a transpose, a differential, and twice for Euler's constant.
_VARIABLES = {"I": "I", "T": "T", "d": "d", r"\Gamma": "biggamma", r"\gamma": "smallgamma"}
# It adds a whole number to a number that follows it, as if 2(3) were a mixed fraction.
_BEFORE_FACTOR = re.compile(
    r"((?:\\(?:log|ln|sin|cos|tan|cot|sec|csc|sum|prod|int|lim)|[fgh])(?: *[_^] *(?:\w|\{[^{}]*\}))+"
    r"|\\binom *\d|\\(?:operatorname|begin)\{\w+\}|_(?:\w|\{[^{}]*\}))"  # No factor ends here.
    r"|([\d)!}] *(?=[(\[]|\\binom|\\frac|\\sqrt)|[\d)] *(?=\{)|[)!] *(?=\d))"
)


def _fraction(number: Fraction) -> str:
    return rf"{{\frac{{{number.numerator}}}{{{number.denominator}}}}}"


def _repeating(decimal: re.Match[str]) -> str:
    whole, fixed, period = decimal.groups()
    return _fraction(
        Fraction(f"0{whole}.{fixed}0") + Fraction(int(period), int("9" * len(period) + "0" * len(fixed)))
    )


def _braced(fraction: re.Match[str]) -> str:
    return r"\frac" + "".join(part if part[:1] in "{" else f"{{{part}}}" for part in fraction.groups())


def _as_variable(token: re.Match[str]) -> str:
    return rf"{{\text{{{_VARIABLES[token[0]]}}}}}" if token[0] in _VARIABLES else token[0]


def _prepared(latex: str) -> str:
    if re.search(r"\\(?:sin|cos|tan|cot|sec|csc)", latex):
        latex = re.sub(r"([\d.]+) *(?:\^\{?\\circ\}?|°)", r"(\\frac{\1\\pi}{180})", latex)
    latex = re.sub(r"\\?%|(?:\^\{?\\circ\}?|°)(?: *[CF]$)?", "", latex).replace("**", "^")
    latex = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", latex)
    latex = re.sub(r"(\d*)\.(\d*)\\(?:overline|bar)\{(\d+)\}", _repeating, latex)
    latex = re.sub(r"(?<![^-+])(\d+) *(\\frac\{\d+\}\{\d+\}|\\frac\d\d| \d+/\d+)(?![^-+])", r"(\1+\2)", latex)
    latex = re.sub(r"\\frac *(\\pi|\w|\{(?:[^{}]|\{[^{}]*\})*\}) *(\\pi|\w|(?=\{))", _braced, latex)
    latex = re.sub(r"√(\d+)", r"√{\1}", latex).replace("√", r"\sqrt ")
    latex = re.sub(r"\\sqrt\s*\(((?:[^()]|\([^()]*\))*)\)", r"\\sqrt{\1}", latex)
    latex = re.sub(r"\^\s*\(((?:[^()]|\([^()]*\))*)\)", r"^{\1}", latex)
    latex = _BEFORE_FACTOR.sub(lambda found: found[1] or rf"{found[2]} \cdot ", latex)
    latex = _DECIMAL.sub(lambda decimal: _fraction(Fraction(decimal[0])), latex)
    # Only f, g and h are functions: R(R+r) is a product.
    latex = re.sub(r"((?<![\\A-Za-z_^])[A-Za-z]*[A-Za-ei-z]) *(?=\([^,]*$)", r"\1 \\cdot ", latex)
    return _OWN_LETTER.sub(_as_variable, latex)


def parsed(latex: str) -> Any:
    """The text's value. Raises an error of any kind if it is not one expression, matrix or named set."""
    latex = _prepared(latex)
    if _UNREADABLE.search(latex) or re.fullmatch(r"\(?\d+\)?_\{?\d+\}?|[A-Z]{2,3}", latex):
        raise ValueError("compared as text")  # Also a numeral with its base, and points in their order.
    value = latex2sympy(latex, normalization_config=_NORMALIZATION, conversion_config=_CONVERSION)
    if isinstance(value, sympy.FiniteSet) and latex.startswith("{"):  # Braces that only group.
        (value,) = value.args
    imaginary = {symbol: sympy.I for symbol in value.free_symbols if symbol.name == "i"}
    value = value.subs(imaginary).doit()
    if value.has(sympy.nan, sympy.zoo):
        raise ValueError("undefined")
    return value


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _coordinate(name: str, turn: int, size: float, whole: bool, digits: int) -> Any:
    """A fixed, unremarkable value. All are positive at the first turn and negative at the second."""
    bits = int(digest(name, turn), 16)
    sign = (1, -1)[turn if turn < 2 else bits >> 40 & 1]
    value = sign * sympy.Rational(str(size)) * sympy.Rational(2**32 + bits % 2**32, 2**32 + 15)
    return sympy.ceiling(value) if whole else sympy.Float(value, digits)


def _at(value: Any, turn: int, size: float, digits: int) -> Any:
    stepped = value.has(*_STEPS)
    point = {
        symbol: _coordinate(symbol.name, turn, size, stepped and symbol.name in WHOLE, digits + GUARD_DIGITS)
        for symbol in value.free_symbols
    }
    found = value.xreplace(point).evalf(digits + GUARD_DIGITS)
    if not found.is_number:
        raise ValueError("it has no value")
    return found


def _digits(value: Any, turn: int = 0, size: float = 1) -> str:
    """The value at a point, in digits. A large one gets more, or 2^200 + n would equal 2^200 + 2n."""
    digits, found = DIGITS, _at(value, turn, size, DIGITS)
    if not found.is_finite:
        return str(found)
    if abs(found) > 10**GUARD_DIGITS:
        digits += int(min(sympy.log(abs(found), 10).evalf(), MAX_DIGITS))
        found = _at(value, turn, size, digits)
    noise = abs(found) / sympy.Integer(10) ** digits
    real, imaginary = (sympy.Float(part, digits) if abs(part) > noise else 0 for part in found.as_real_imag())
    return f"{real}+{imaginary}i" if imaginary else str(real)


def _without_unknown_functions(value: Any) -> Any:
    return value.replace(
        lambda part: isinstance(part, sympy.core.function.AppliedUndef),
        lambda part: sympy.Symbol(f"{part.func}{[*map(text_of, part.args)]}"),
    )


def _may_be_rational(value: Any) -> bool:
    """False only if a number is no fraction with a denominator under 10^100. `simplify` is slow to say so."""
    found = value.evalf(300)
    if not found.is_Float or not 1e-20 < abs(found) < 1e20:
        return True
    near = Fraction(str(found))
    return abs(near - near.limit_denominator(10**100)) * 10**250 < 1


def text_of(value: Any) -> str:
    """The text that equal values share: `Fraction`'s for a rational, a hash of values for a formula."""
    value = _without_unknown_functions(value)
    if value.free_symbols:
        sizes = SIZES + FAR_SIZES * value.has(*_KINKS)
        return f"f={digest([_digits(value, turn, size) for turn, size in enumerate(sizes)])}"
    if not value.is_Rational and value.is_finite is not False:
        value = sympy.expand_complex(value)
        if value.evalf(DIGITS).is_Number and not value.is_Rational and _may_be_rational(value):
            value = sympy.simplify(value)
    if value.has(sympy.nan, sympy.zoo):
        raise ValueError("undefined")
    if not value.is_Rational:
        return _digits(value)
    # Python refuses to write a very long number in decimal.
    return str(value) if max(abs(value.p), value.q) < 10**1000 else f"n={digest(hex(value.p), hex(value.q))}"


def text_up_to_factor(value: Any, *, signed: bool = False) -> str:
    """A text that every multiple of a formula shares; if `signed`, every positive one."""
    value = _without_unknown_functions(value)
    scale = _at(value, len(SIZES), 1.5, MAX_DIGITS // 10)
    return text_of(value / (abs(scale) if signed else scale))
