"""The markers of LaTeX's lists."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from worker.documents.tex.macros import Macro
from worker.proof.outline.tex.counters import styled
from worker.proof.outline.tex.declarations import keys_of
from worker.proof.printing.tree.nodes import BULLET

_NUMBERED = ("enumerate", "compactenum", "inparaenum", "enumerate*")
_BULLETED = ("itemize", "compactitem", "itemize*")
FORMS = dict.fromkeys((*_NUMBERED, *_BULLETED, "description"), "[")
FORMS |= {"thebibliography": "{", "trivlist": "", "list": "{{"}

_LEVELS = ("i", "ii", "iii", "iv")
_USUAL = (("arabic", "{}."), ("alph", "({})"), ("roman", "{}."), ("Alph", "{}."))
_SHORT = {"1": "arabic", "a": "alph", "A": "Alph", "i": "roman", "I": "Roman"}
_SHORT_COUNT = re.compile(r"\\[a-zA-Z]+|\{[^{}]{2,}\}|\{[^{}]\}(?=.*[1aAiI])|([1aAiI])")
_COUNT = re.compile(r"\\(arabic|[aA]lph|[rR]oman)\s*(?:\*|\{enum(i{1,3}|iv)\})")
_LABEL = re.compile(r"\blabel\*?\s*=\s*((?:[^,{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)")
_BARE_KEY = re.compile(r"(?:resume\*?|nosep|noitemsep|wide)?")


def _given(option: str) -> str:
    r"""The marker that a list's option asks for, with `\STYLE*` for the count."""
    if found := _LABEL.search(option):
        return found[1].strip()
    short = option.partition(",")[0].strip()
    if "=" in short or _BARE_KEY.fullmatch(short):
        return ""
    return _SHORT_COUNT.sub(lambda each: rf"\{_SHORT[each[1]]}*" if each[1] else each[0], short)


@dataclass
class _List:
    marker: str
    numbered: bool
    count: int = 0


@dataclass
class Lists:
    """The lists that are open."""

    macros: Mapping[str, Macro]
    _open: list[_List] = field(default_factory=list)
    _ended: dict[int, _List] = field(default_factory=dict)  # The latest at each depth, for `resume`.
    _options: dict[str, str] = field(default_factory=dict)  # By depth from "1", or "" for all.

    @property
    def _counting(self) -> list[_List]:
        return [each for each in self._open if each.numbered]

    def configure(self, which: str, option: str) -> None:
        r"""Obeys `\setlist[WHICH]{OPTION}`."""
        if "enumerate" in which and _given(option):
            self._options["".join(filter(str.isdigit, which))] = option

    def _usual(self, depth: int) -> str:
        level, (style, form) = _LEVELS[depth % 4], _USUAL[depth % 4]
        label, number = (self.macros.get(f"\\{name}enum{level}") for name in ("label", "the"))
        count = (number and number.body) or rf"\{style}*"
        return label.body.replace(rf"\theenum{level}", count) if label and label.body else form.format(count)

    def begin(self, name: str, option: str) -> None:
        if name not in _NUMBERED:
            marker = (_LABEL.search(option) and _given(option)) or BULLET
            self._open.append(_List(marker if name in _BULLETED else "", numbered=False))
            return
        depth = len(self._counting)
        set_before = self._options.get(str(depth + 1)) or self._options.get("", "")
        begun = _List(_given(option) or _given(set_before) or self._usual(depth), numbered=True)
        if re.fullmatch(r"\d{1,6}", start := keys_of(option).get("start", "")):
            begun.count = int(start) - 1
        elif "resume" in option and (earlier := self._ended.get(depth)):
            begun.count, begun.marker = earlier.count, earlier.marker if "resume*" in option else begun.marker
        self._open.append(begun)

    def end(self) -> None:
        if (ended := self._open.pop()).numbered:
            self._ended[len(self._counting)] = ended

    def set(self, counter: str, value: str, *, adding: bool) -> None:
        r"""Obeys `\setcounter` or `\addtocounter`."""
        for level, each in zip(_LEVELS, self._counting, strict=False):
            if counter == f"enum{level}" and re.fullmatch(r"-?\d{1,6}", value):
                each.count = int(value) + adding * each.count

    def next_marker(self) -> str:
        """As LaTeX. An item outside any list gets a bullet."""
        if not self._open:
            return BULLET
        own = self._open[-1]
        own.count += 1
        counts = {level: each.count for level, each in zip(_LEVELS, self._counting, strict=False)}
        return _COUNT.sub(lambda found: styled(found[1], counts.get(found[2], own.count)), own.marker)
