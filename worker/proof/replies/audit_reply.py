"""Reads the replies of an auditor and of the checker of its objections."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import partial

from worker.proof.markdown import paragraphs
from worker.proof.replies.asides import (
    Objects,
    condemns,
    finds_fault,
    hedges,
    hedges_or_says,
    leading,
    never,
    stated,
)
from worker.proof.replies.lists import lemmas_affirmed, lemmas_mentioned, line_spans
from worker.proof.replies.sections import Sections, filled, member, with_aside, word
from worker.proof.state.records import Audit, Candidate, Claim, Gap, GapKind, Ruling, Verdict

_GAP_FIELDS = ("lines", "line", "kind", "severity", "repeats", "objection")
_MINOR = "minor|no[tn][ -]serious"
# What a text itself claims, and so is no fault in it.
_CLAIMED = {
    Claim.PROOF: "",
    Claim.PARTIAL: r"(?:only )?partial(?: results?)?(?: only)?",
    Claim.DISPROOF: r"(?:statement|conjecture) (?:is (?:indeed )?false|fails)|the counterexample",
}


class _Judgement(StrEnum):
    PASS = "pass"
    FAIL = "fail"


class _Ruled(StrEnum):
    UPHELD = "upheld"
    DISMISSED = "dismissed"


_RULINGS: dict[_Ruled, Objects] = {
    _Ruled.UPHELD: never,
    _Ruled.DISMISSED: hedges_or_says(
        r"(?:objection|referee) (?:is )?(?:right|correct|valid|stands|holds|upheld)"
        r"|real gap|gap (?:is real|remains)"
    ),
}


def _faults(claim: Claim, aside: str) -> bool:
    return finds_fault(re.sub(_CLAIMED[claim], "", aside, flags=re.IGNORECASE))


def _gap(said: dict[str, str], body: str, last_line: int) -> Gap:
    """The gap that a section states. It is serious unless it is plainly called minor."""
    spans = line_spans(said["lines"] or said["line"], last_line)
    kind, on_kind = member(GapKind, said["kind"], dict.fromkeys(GapKind, never)) or (GapKind.OTHER, "")
    text = body
    if said["objection"]:
        severity = leading(f"serious|{_MINOR}", said["severity"])
        text = with_aside(paragraphs(said[""], said["objection"]), "Kind", on_kind and said["kind"])
        text = with_aside(
            text, "Severity", "" if severity and not severity.aside else filled(said["severity"])
        )
    minor = stated(
        rf"(?:very )?(?:{_MINOR})(?: (?:gap|slip|typo|issue|error|only))?", said["severity"], condemns
    )
    return Gap(
        text=text,
        lines=next(iter(spans), None),
        more_lines=tuple(spans[1:]),
        kind=kind,
        serious=not minor,
        repeated=bool(leading("yes", said["repeats"])),
    )


def _confirmed(candidate: Candidate, reply: Sections) -> Iterator[str]:
    """The text's outside results that the auditor names without reserve."""
    for line in re.split("[\n;]", reply.joined("confirmed")):
        for result in (each for each in candidate.outside if word(each.name)):
            before, named, aside = line.casefold().partition(word(result.name))
            longer = re.match(r"\.?\d", aside)  # "Theorem 2.1" is not "Theorem 2".
            if named and not (longer or finds_fault(before + aside) or hedges(before + aside)):
                yield result.name


def read_audit(candidate: Candidate, reply: Sections) -> Audit:
    objects = partial(_faults, candidate.claim)
    reading, last_line = reply.joined("reading"), candidate.text.count("\n") + 1
    gaps, faulted = [], set[str]()
    for body in reply.bodies("gap"):
        said = reply.fields(body, *_GAP_FIELDS)
        if all(reply.empty(each, objects) for each in said.values()):
            reading = with_aside(reading, "Gaps", paragraphs(*map(filled, said.values())))
            continue
        gaps.append(gap := _gap(said, body, last_line))
        faulted.update(lemmas_mentioned(said["lines"] or said["line"]) if gap.serious else ())
    verdict, aside = reply.verdict("verdict", _Judgement, {_Judgement.PASS: objects, _Judgement.FAIL: never})
    listed = reply.joined("sound")
    sound = tuple(name for name in lemmas_affirmed(listed, candidate.lemmas) if name not in faulted)
    plain_list = set(re.findall(r"[\w.]*\w", listed)) <= {*sound, "Lemma", "Lemmas", "and"}
    reading = with_aside(reading, "Sound", "" if plain_list else listed)
    reading = with_aside(reading, "Doubted", reply.asides("doubted"))
    passed = verdict is _Judgement.PASS and not any(gap.serious for gap in gaps)
    return Audit(
        verdict=Verdict.PASS if passed else Verdict.FAIL,
        reading=with_aside(reading, verdict.capitalize(), aside),
        gaps=tuple(gaps),
        sound=sound,
        doubted=tuple(reply.every("doubted")),
        confirmed=tuple(_confirmed(candidate, reply)),
    )


def read_ruling(reply: Sections) -> tuple[Ruling, str]:
    ruled, reason = reply.ruling("ruling", _Ruled, _RULINGS)
    return Ruling(ruled.value), reason
