"""Puts the words of a part's auditors into the reader's terms.

They count lines within their part, and know statements by keys, so that a verdict outlives an edit.
"""

import re
from collections.abc import Callable, Mapping

from worker.kinds.audit.paper.parts import Part
from worker.proof.outline.records import Lines
from worker.proof.replies.lists import KEY
from worker.proof.state.records import Audit, Gap
from worker.proof.state.scrutiny import Scrutiny

_SPAN = r"(\d{1,6})(?:[ ]?(?:-{1,2}|–|to)[ ]?(\d{1,6}))?"
_LINES = re.compile(
    rf"\blines {_SPAN}(?>(?:(?:, |,? and ){_SPAN})*)(?!\w|\.\d)|\bline {_SPAN}(?!\w|\.\d)", re.IGNORECASE
)
_KEY = re.compile(rf"( \({KEY.pattern}\))|{KEY.pattern}")


def reworded(text: str, parts: Mapping[str, Part], lines: Callable[[str, list[Lines]], str]) -> str:
    """The text with names for keys. `lines` gets each mention of lines, with its spans, and rewords it."""

    def placed(found: re.Match[str]) -> str:
        return lines(
            found[0], [(int(first), int(last or first)) for first, last in re.findall(_SPAN, found[0])]
        )

    def named(found: re.Match[str]) -> str:
        return "" if found[1] else parts[found[0]].name if found[0] in parts else "another statement"

    return _KEY.sub(named, _LINES.sub(placed, text))


def renumbered(scrutiny: Scrutiny, words: Callable[[str], str]) -> Scrutiny:
    def gap(each: Gap) -> Gap:
        return each.model_copy(
            update={name: words(getattr(each, name)) for name in ("text", "ruling_reason", "repair")}
        )

    def audit(each: Audit) -> Audit:
        update = {"reading": words(each.reading), "gaps": tuple(map(gap, each.gaps))}
        return each.model_copy(update=update | {"replaces": each.replaces and audit(each.replaces)})

    panel, hunt = scrutiny.panel, scrutiny.hunt
    if panel:
        panel = panel.model_copy(update={"audits": tuple(map(audit, panel.audits))})
    if hunt:
        certificates = (each.model_copy(update={"target": words(each.target)}) for each in hunt.certificates)
        hunt = hunt.model_copy(update={"report": words(hunt.report), "certificates": tuple(certificates)})
    return Scrutiny(panel=panel, hunt=hunt, inherited=tuple(map(gap, scrutiny.inherited)))
