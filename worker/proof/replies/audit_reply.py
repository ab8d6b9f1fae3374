"""Reads the replies of an auditor and of the checker of its objections."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from worker.proof.markdown import paragraphs
from worker.proof.replies.lists import keys_in, lemmas_listed, lemmas_mentioned, line_spans
from worker.proof.replies.sections import Sections, fields, fingerprint
from worker.proof.replies.words import NONE, filled, one_of, opens_with, word
from worker.proof.state.records import ID_LENGTH, Audit, Candidate, Gap, GapKind, Ruling, Status, Verdict

SECTIONS = ("reading", "gap", "sound", "doubted", "confirmed", "verdict")
PART_SECTIONS = (*SECTIONS, "status", "relied", "borrowed")  # For a part of a paper.
UNEXPLAINED = "The auditor failed the text without naming a serious gap."
MAX_NAME = 300  # Characters, of an outside result.
EXCERPT = 4_000  # Characters kept of a reply that fails a text and cannot be read.

_GAP_FIELDS = ("lines", "line", "kind", "severity", "repeats", "objection")
_VERDICTS = (Verdict.PASS, Verdict.FAIL)
_SERIOUS, _MINOR, _YES, _NO = "serious", "minor", "yes", "no"
# The verdict without its tags. It decides nothing: it only has a checker read the reply.
_UNTAGGED_FAIL = re.compile(r"\bFAIL\b|(?i:\bverdict\W{1,20}fail\b)")


def gap_on(
    candidate: Candidate, text: str, kind: GapKind = GapKind.OTHER, spans: Sequence[tuple[int, int]] = ()
) -> Gap:
    """A serious gap. Its id stays the same for as long as the proof and the objection do."""
    place = "".join(f"{first}-{last}," for first, last in spans)
    return Gap(
        text=text,
        id=fingerprint(candidate.id + kind + place + text)[:ID_LENGTH],
        kind=kind,
        lines=next(iter(spans), None),
        more_lines=tuple(spans[1:]),
    )


def _gap(candidate: Candidate, reply: Sections, body: str, *, failed: bool) -> Gap | None:
    """The gap that a section states, if any. It is serious unless its severity is the word "minor"."""
    said = fields(body, *_GAP_FIELDS)
    if not any(map(filled, said.values())):
        return None
    severities = (_SERIOUS, _MINOR, NONE)
    severity = one_of(severities, said["severity"])
    # With no severity, only a section that lacks its objection too may say that there is no gap.
    if severity == NONE and not filled(said["objection"]):
        return None
    if severity is None and (said["severity"] or not (filled(said["objection"]) or failed)):
        severity = reply.word_in("gap", body, severities, "severity")
    withdrawn = severity == NONE and not filled(said["objection"])
    kind = one_of(GapKind, said["kind"].partition("(")[0])
    wordy = (
        f"{name.capitalize()}: {said[name]}"
        for name, choices in (("kind", tuple(GapKind)), ("severity", severities))
        if filled(said[name]) and not one_of(choices, said[name])
    )
    spans = line_spans(said["lines"] or said["line"], candidate.text.count("\n") + 1)
    text = paragraphs(said[""], said["objection"], *wordy) if said["objection"] else body
    return gap_on(candidate, text, kind or GapKind.OTHER, spans).model_copy(
        update={
            "ruling": Ruling.DISMISSED if withdrawn else Ruling.UNCHECKED,
            "serious": severity not in (_MINOR, NONE),
            "repeated": word(said["repeats"]) == _YES,
        }
    )


def _mentions(body: str, name: str) -> bool:
    """Whether the whole name stands there: "Lemma 21" and "Lemma 2.1" do not mention "Lemma 2"."""
    return bool(word(name) and re.search(rf"(?<!\w){re.escape(word(name))}(?!\.?\w)", body.casefold()))


def _confirmed(candidate: Candidate, reply: Sections) -> Iterator[str]:
    """The text's outside results that the auditor confirms. It is asked if it wrote more than a name."""
    for body in reply.bodies("confirmed"):
        lines = {word(line) for line in body.replace(";", "\n").split("\n")} - {""}
        named = [each.name for each in candidate.outside if word(each.name) in (*lines, word(body))]
        if named and (lines <= set(map(word, named)) or word(body) == word(named[0])):
            yield from named
        elif held := [each for each in candidate.outside if _mentions(body, each.name)]:
            longest = max(held, key=lambda each: len(each.name))
            if longest.source.confirmed or reply.word_in("confirmed", body, (_YES, _NO)) == _YES:
                yield longest.name


def _doubted(candidate: Candidate, reply: Sections) -> Iterator[str]:
    text = candidate.text.casefold()
    for body in reply.bodies("doubted"):
        named = word(body) in text or any(word(each.name) in body.casefold() for each in candidate.outside)
        if reply.reports("doubted", body, in_form=named):
            yield body


def _relied(reply: Sections) -> tuple[str, ...] | None:
    said = [body for tag, body in reply.found if tag == "relied"]
    return keys_in(" ".join(said)) or (() if said and not any(map(filled, said)) else None)


def read_audit(candidate: Candidate, reply: Sections) -> Audit:
    failed = reply.choice("verdict", _VERDICTS, last=True) is Verdict.FAIL
    read = {body: _gap(candidate, reply, body, failed=failed) for body in reply.bodies("gap")}
    gaps, beside = [gap for gap in read.values() if gap], reply.beside("verdict", _VERDICTS)
    if failed and not any(gap.serious for gap in gaps):
        gaps.append(gap_on(candidate, beside or UNEXPLAINED))
    places = (fields(body, *_GAP_FIELDS) for body, gap in read.items() if gap and gap.serious)
    faulted = {name for said in places for name in lemmas_mentioned(said["lines"] or said["line"])}
    sound = lemmas_listed(reply.joined("sound"), candidate.lemmas)
    return Audit(
        verdict=Verdict.FAIL if any(gap.serious for gap in gaps) else Verdict.PASS,
        reading=paragraphs(reply.joined("reading"), "" if sound else reply.joined("sound"), beside),
        gaps=tuple(gaps),
        sound=tuple(name for name in sound if name not in faulted),
        doubted=tuple(_doubted(candidate, reply)),
        confirmed=tuple(_confirmed(candidate, reply)),
        recalled=tuple(
            " ".join(body.split())[:MAX_NAME]
            for body in reply.bodies("confirmed")
            if not any(_mentions(body, each.name) for each in candidate.outside)
        ),
        status=reply.choice("status", Status) if reply.bodies("status") else None,
        relied=_relied(reply),
        borrowed=keys_in(reply.joined("borrowed")),
    )


def gaps_in(candidate: Candidate, replies: Sequence[Sections]) -> Iterator[Gap]:
    """The gaps in the turns before an answer, and in replies that could not be read as a whole."""
    for reply in replies:
        found = [gap for body in reply.bodies("gap") if (gap := _gap(candidate, reply, body, failed=True))]
        yield from found
        verdicts = reply.bodies("verdict")
        failed = any(opens_with(Verdict.FAIL, body) for body in verdicts)
        uses_tool = any(tag not in PART_SECTIONS for tag, _ in reply.found)
        untagged = not (verdicts or uses_tool) and _UNTAGGED_FAIL.search(reply.text)
        if (failed or untagged) and not any(gap.serious for gap in found):
            yield gap_on(candidate, reply.text[-EXCERPT:])


@dataclass(frozen=True)
class Ruled:
    ruling: Ruling
    reason: str
    repair: str = ""


def read_ruling(offered: tuple[Ruling, ...], reply: Sections) -> Ruled:
    reason = reply.required("reason")
    # UPHELD says that it stands, and leaves open whether it can be repaired.
    upheld = all(one_of([Ruling.UPHELD], body) for body in reply.bodies("ruling") or [""])
    ruling = Ruling.UPHELD if upheld and not reply.after("ruling") else None
    ruling = ruling or reply.choice("ruling", offered, last=True)
    repair = (reply.joined("repair") or reason) if ruling is Ruling.REPAIRABLE else ""
    return Ruled(ruling, paragraphs(reason, reply.beside("ruling", Ruling)), repair)
