"""Adds the user's own line numbers to the words of a result's auditors.

Auditors count from the first line of the proof, so that a verdict outlives an edit further up.
"""

import re
from functools import partial

from producer.inputs.origins import Origins
from worker.proof.state.records import Audit, Gap
from worker.proof.state.scrutiny import Scrutiny

_SPAN = r"(\d{1,6})(?:[ ]?(?:-{1,2}|–|to)[ ]?(\d{1,6}))?"
_LINES = re.compile(
    rf"\blines {_SPAN}(?>(?:(?:, |,? and ){_SPAN})*)(?!\w|\.\d)|\bline {_SPAN}(?!\w|\.\d)", re.IGNORECASE
)


def _words(origins: Origins, text: str) -> str:
    def placed(found: re.Match[str]) -> str:
        spans = [(int(first), int(last or first)) for first, last in re.findall(_SPAN, found[0])]
        if not all(1 <= first <= last <= len(origins.lines) for first, last in spans):
            return found[0]
        places = (str(each).rpartition("/")[2] for each in origins.places(*spans))
        return f"{found[0]} [{', '.join(places)}]"

    return _LINES.sub(placed, text)


def renumbered(scrutiny: Scrutiny, origins: Origins) -> Scrutiny:
    words = partial(_words, origins)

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
    return Scrutiny(panel=panel, hunt=hunt)
