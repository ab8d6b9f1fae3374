"""Reads the replies of an auditor and of the checker of its objections."""

import re
from enum import StrEnum

from worker.proof.records import LEMMA_ID, Audit, Gap, GapKind, Ruling, Verdict
from worker.proof.sections import Sections, fields, filled, member, names_in, word


class _Said(StrEnum):
    PASS = "pass"
    FAIL = "fail"


class _Ruled(StrEnum):
    UPHELD = "upheld"
    DISMISSED = "dismissed"


def _gap(body: str, last_line: int) -> Gap | None:
    """None for a form that is filled in with "none" throughout."""
    said = fields(body, "lines", "line", "kind", "severity", "objection")
    if not any(map(filled, said.values())):
        return None
    place = re.sub(LEMMA_ID, "", said["lines"] or said["line"])
    numbers = [number for number in map(int, re.findall(r"\b\d{1,7}\b", place)) if 1 <= number <= last_line]
    severity = re.sub("no[tn][ -]serious", "minor", word(said["severity"]))
    return Gap(
        text=said["objection"] or body,
        lines=(min(numbers), max(numbers)) if numbers else None,
        kind=member(GapKind, said["kind"]) or GapKind.OTHER,
        serious=not severity.startswith("minor") or "serious" in severity,
    )


def read_audit(last_line: int, reply: Sections) -> Audit:
    gaps = tuple(filter(None, (_gap(body, last_line) for body in reply.every("gap"))))
    passed = reply.choice("verdict", _Said) is _Said.PASS and not any(gap.serious for gap in gaps)
    return Audit(
        verdict=Verdict.PASS if passed else Verdict.FAIL,
        reading=reply.joined("reading"),
        gaps=gaps,
        sound=tuple(names_in(reply.joined("sound"))),
        doubted=tuple(reply.every("doubted")),
    )


def read_ruling(reply: Sections) -> tuple[Ruling, str]:
    return Ruling(reply.choice("ruling", _Ruled).value), reply.required("reason")
