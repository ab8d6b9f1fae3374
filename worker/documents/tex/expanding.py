"""Puts an author's macros into a text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from worker.documents.spans import Span
from worker.documents.tex.definitions import BOXES, DEFINERS, PARAMETER, definition_at
from worker.documents.tex.macros import Macro, define, may_define
from worker.documents.tex.parsing import Tex, Token

MAX_DEPTH = 20  # Only a macro that calls itself goes deeper.
MAX_GROWTH = 20_000  # Characters that one call may cost, beyond some for each of its own.
CALL_COST = 40  # Characters that a call counts for at least.

_CALL = re.compile(r"\\(?:begin|end)\{[^{}]{1,100}\}|\\(?:[a-zA-Z@]+|.)")
_ENDS_IN_COMMAND = re.compile(r"(?<!\\)\\[a-zA-Z]+\Z")
# TeX takes a macro for one argument of these, whatever it stands for.
_WANTS_ARGUMENT = re.compile(
    r"\\(?:(?:[dt]?frac|binom)\s*(?:\{[^{}]*\}|\\[a-zA-Z]+\b|[^\s\\{}])?"
    r"|sqrt|(?:wide)?(?:hat|tilde)|bar|vec|d?dot|(?:over|under)line|math[a-z]+|bm|boldsymbol)\s*\Z"
)


class _Runaway(Exception):
    """A call does not end within the limits."""


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def tex(self) -> Tex:
        """Slow to make, and needed only for arguments."""
        return Tex(self.text)


def _append(parts: list[str], text: str) -> None:
    """With a space wherever a command would run into a letter."""
    if parts and text[:1].isalpha() and _ENDS_IN_COMMAND.search(parts[-1][-100:]):
        parts.append(" ")
    parts += [text] if text else []


class Expander:
    """A call that only TeX could expand, or that does not end, is left as it is."""

    def __init__(self, macros: dict[str, Macro], *, defining: bool = False) -> None:
        """If it is `defining`, each definition in the text is added to `macros`, and holds from there on."""
        self._macros, self._defining = macros, defining
        self._allowance = self._floor = 0

    def with_lines(self, text: str, literal: Iterable[Span] = ()) -> tuple[str, list[int]]:
        """The text, and for each of its lines the one that it came from. `literal` spans are passed over."""
        if "\\" not in text or not (self._macros or (self._defining and may_define(text))):
            return text, list(range(1, text.count("\n") + 2))
        self._allowance = 20 * len(text) + 50 * MAX_GROWTH
        whole, parts, lines, line, position = _Text(text), list[str](), [1], 1, 0
        for start, end, meaning in (
            *self._calls(whole, 0, (*literal, *whole.tex.literal)),
            (len(text), len(text), ""),
        ):
            _append(parts, text[position:start])
            _append(parts, meaning)
            first = line + text.count("\n", position, start)
            lines += range(line + 1, first + 1)
            line, position = first + text.count("\n", start, end), end
            lines += (min(first + step + 1, line) for step in range(meaning.count("\n")))
        return "".join(parts), lines

    def _calls(
        self, given: _Text, depth: int, literal: Iterable[Span] = ()
    ) -> Iterator[tuple[int, int, str]]:
        """Where each starts and ends, and what it stands for."""
        text, position, passed = given.text, 0, sorted(literal, reverse=True)
        while call := _CALL.search(text, position):
            start, position = call.span()
            while passed and passed[-1].end <= start:
                passed.pop()
            if passed and passed[-1].start <= start:
                position = max(position, passed[-1].end)
            elif call[0][1:] in DEFINERS or call[0][1:] in BOXES:
                if found := definition_at(given.tex, Token(call[0][1:], start, position, 0)):
                    position = found.span.end
                    if self._defining and not depth:
                        define(self._macros, text, found)
            elif (macro := self._macros.get(call[0])) and macro.body is not None:
                with suppress(*() if depth else (_Runaway,)):
                    meaning, position = self._called(given, call, macro, depth)
                    wanted = _WANTS_ARGUMENT.search(text, max(0, start - 60), start)
                    yield start, position, f"{{{meaning}}}" if wanted else meaning

    def _called(self, given: _Text, call: re.Match[str], macro: Macro, depth: int) -> tuple[str, int]:
        body = macro.body or ""
        if (
            not (macro.form or macro.final)
            and (other := self._macros.get(body))
            and other.form
            and other.body
        ):
            macro, body = other, other.body  # Another name for a macro, whose arguments follow the call.
        spans, end = given.tex.spans(call.end(), macro.form) if macro.form else ([], call.end())
        if any(span is None and kind == "." for kind, span in zip(macro.form, spans, strict=True)):
            return call[0], call.end()
        arguments = {
            str(number): span.of(given.text) if span else macro.default
            for number, span in enumerate(spans, 1)
        }
        if not depth:
            self._floor = max(0, self._allowance - MAX_GROWTH - MAX_DEPTH * (end - call.start()))
        parts: list[str] = []
        for index, part in enumerate(PARAMETER.split(body)):
            _append(parts, part := arguments.get(part, "#") if index % 2 else part)
            self._allowance -= len(part)
            if self._allowance < self._floor:
                raise _Runaway
        self._allowance -= CALL_COST
        if depth > MAX_DEPTH:
            raise _Runaway
        inner = _Text("".join(parts))
        parts, position = [], 0
        for start, after, meaning in () if macro.final else self._calls(inner, depth + 1):
            _append(parts, inner.text[position:start])
            _append(parts, meaning)
            position = after
        _append(parts, inner.text[position:])
        return "".join(parts), end


def expand(text: str, macros: Mapping[str, Macro]) -> str:
    return Expander(dict(macros)).with_lines(text)[0]
