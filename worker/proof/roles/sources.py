"""The check of each outside result at its source. A model compares, and code holds it to what it quotes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from models.frozen import Json
from worker.planning.steps import together
from worker.proof.replies.lists import line_spans
from worker.proof.replies.sections import Malformed, Sections, code, fields, fingerprint
from worker.proof.replies.words import word
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.prompting import numbered
from worker.proof.roles.tools import LITERATURE, LOOKUP, PASSAGE
from worker.proof.state.citations import all_named
from worker.proof.state.records import (
    Audit,
    Candidate,
    Gap,
    GapKind,
    OutsideResult,
    Panel,
    Ruling,
    Source,
    Sourcing,
    Traced,
    Verdict,
)
from worker.tools.literature.records import ARXIV_ID, Access, Read, Work, without_version

LEAST_QUOTATION = 40  # Characters. A shorter one could stand in any paper.
MAX_SOURCES = 4  # In one answer.
# A work is a version of the user's own if it has this many of the phrases sampled from that, and this share.
SAMPLES, LEAST_SHARED, SHARE = 50, 8, 0.16

_PHRASE = re.compile(r"(?<!\S)(?:[^\W\d_]+\s+){6}[^\W\d_]+(?=\s)")
_GONE = {Access.MISSING: "does not exist", Access.WITHDRAWN: "is withdrawn"}


class _Word(StrEnum):
    CONFIRMED = "confirmed"
    DIFFERS = "differs"
    ABSENT = "absent"  # From the cited work, which was read.
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class _Checked:
    sourcing: Sourcing
    lines: tuple[int, int] | None = None  # Where the text states or uses the result.
    finished: bool = True


@dataclass(frozen=True)
class _Check:
    asker: Asker
    text: Candidate
    result: OutsideResult

    @cached_property
    def _own(self) -> str:
        """The user's work. A model's proof is left out, since it may quote its source at length."""
        opening = self.asker.opening
        written = "" if self.text.authors else self.text.text
        return str(opening.paper["text"]) if opening else f"{self.asker.problem}\n{written}"

    def _open(self, key: str, paper: str, quotations: Sequence[str] = ()) -> Read:
        return self.asker.literature(Role.CHECKER).read(key, paper, quotations=quotations)

    def _is_own(self, key: str, work: Work) -> bool:
        title = self.asker.opening and word(self.asker.opening.paper["title"]).split()
        if title and title == word(work.title).split():
            return True
        phrases = _PHRASE.findall(self._own)
        sample = phrases[:: len(phrases) // SAMPLES + 1]
        enough = max(LEAST_SHARED, SHARE * len(sample))
        return len(sample) >= enough and sum(map(bool, self._open(key, work.paper, sample).places)) >= enough

    def _cited(self, named: str) -> list[str]:
        """The papers that are named there, in each version in which the text or its paper cites them."""
        said = f"{self.result.name} {self.result.citation}"
        papers = set(map(without_version, ARXIV_ID.findall(f"{named} {said}")))
        works = str(self.asker.opening.paper["works"]) if self.asker.opening else ""
        written = ARXIV_ID.findall(f"{said} {self.text.text} {self._own} {works}")
        return [each for each in dict.fromkeys(written) if without_version(each) in papers][:MAX_SOURCES]

    def _quoted(self, key: str, section: str) -> Sourcing:
        """A source section, once its quotation has been found."""
        said = fields(section, "paper", "place", "quotation")
        quotation, paper = code(said["quotation"]).strip().strip('"“”`'), ARXIV_ID.search(said["paper"])
        if not paper or len(quotation) < LEAST_QUOTATION:
            raise Malformed(
                f"a source needs its arXiv id, and a whole sentence of {LEAST_QUOTATION} characters or more"
            )
        read = self._open(key, paper[0], [quotation])
        if read.work.access is Access.OPEN and not any(read.places):
            raise Malformed(f"its quotation does not stand in {read.work.paper} character for character")
        place = " ".join(said["place"].split())
        return Sourcing(finding=Traced.CONFIRMED, work=read.work, place=place, quotation=quotation)

    def _judged(self, key: str, reply: Sections) -> Sourcing:
        finding, reason = reply.choice("finding", _Word, last=True), reply.joined("comparison")
        quotes = finding in (_Word.CONFIRMED, _Word.DIFFERS)
        sources = [self._quoted(key, each) for each in reply.bodies("source")[:MAX_SOURCES] if quotes]
        read = [each.work for each in sources if each.work]
        named = " ".join((reply.joined("cited"), *(work.paper for work in read)))
        cited = [self._open(key, paper).work for paper in self._cited(named)]

        def not_found(why: str, work: Work | None = None, *, doubts: bool = True) -> Sourcing:
            return Sourcing(finding=Traced.NOT_FOUND, work=work, reason=why, doubts=doubts)

        for work in (each for each in (*cited, *read) if each.access in _GONE):
            return not_found(f"arXiv:{work.paper} {_GONE[work.access]}.", work)
        if not quotes:
            return not_found(reason, next(iter(cited), None), doubts=finding is _Word.ABSENT)
        if not read:
            raise Malformed("it has no source section")
        for work in read:
            if work.access is not Access.OPEN:
                return not_found(f"arXiv:{work.paper} could not be read. {work.note}", work)
            if self._is_own(key, work):
                return not_found(f"arXiv:{work.paper} is a version of the work under audit.", work)
        if finding is _Word.DIFFERS:
            return sources[0].model_copy(update={"finding": Traced.DIFFERS, "reason": reason, "doubts": True})
        owed = {work.paper for work in cited} | {work.latest for work in (*cited, *read)}
        if unread := sorted(filter(None, owed - {work.paper for work in read})):
            raise Malformed(f"it has no source section for {unread[0]}, which is cited or is the latest")
        first = next((each for each in sources if each.work in cited), sources[0])
        return first.model_copy(update={"reason": reason})

    def _attempt(self, key: str) -> _Checked:
        def read(reply: Sections) -> _Checked:
            lines = line_spans(reply.joined("lines"), self.text.text.count("\n") + 1)
            return _Checked(self._judged(key, reply), next(iter(lines), None))

        form = ReplyFormat(
            "source", ("cited", "lines", "source", "comparison", "finding"), read, wrap_up=False
        )
        values: Json = {"text": numbered(self.text.text), "result": self.result}
        answer = ask(self.asker, key, Role.CHECKER, form, tools=(LOOKUP, PASSAGE, LITERATURE), **values)
        # Asked again only for its form, it must not turn into a confirmation.
        said = (word(body) for each in answer.other_replies for body in each.bodies("finding"))
        turned = answer.second_try and any(each != _Word.CONFIRMED for each in said)
        if not (checked := answer.value) or (turned and checked.sourcing.finding is Traced.CONFIRMED):
            reason = f"The check gave no clean answer: {answer.fault or 'it changed its finding'}."
            return _Checked(Sourcing(finding=Traced.NOT_FOUND, reason=reason, doubts=True), finished=False)
        sourcing = checked.sourcing.model_copy(update={"model": answer.model})
        unfetched = sourcing.work and sourcing.work.access is Access.DOWN
        down = unfetched or any(each.down for each in answer.consulted)
        return replace(
            checked, sourcing=sourcing, finished=not down or sourcing.finding is not Traced.NOT_FOUND
        )

    def run(self) -> _Checked:
        key = f"source-{self.text.id}/{fingerprint(self.result.name + self.result.statement)}"
        return self.asker.steps.check(key, self._attempt, lambda checked: checked.finished)


def _needs_no_check(result: OutsideResult) -> bool:
    in_reference = result.source is Source.REFERENCE and bool(result.quotation)
    return in_reference or result.source in (Source.ASSUMED, Source.LITERATURE)


def _after(result: OutsideResult, sourcing: Sourcing) -> OutsideResult:
    source = Source.UNVERIFIED if sourcing.doubts else result.source
    source = Source.LITERATURE if sourcing.finding is Traced.CONFIRMED else source
    return result.model_copy(update={"source": source, "checked": sourcing})


def _objection(result: OutsideResult, checked: _Checked) -> Gap:
    sourcing = checked.sourcing
    return Gap(
        text=f"{result.name} is not what its source says. {sourcing.sentence}\n\n{sourcing.reason}".strip(),
        kind=GapKind.CITATION,
        lines=checked.lines,
        ruling=Ruling.UPHELD,
        ruled_by=sourcing.model,
    )


def with_sources(asker: Asker, panel: Panel, quoted: Sequence[OutsideResult] = ()) -> Panel:
    """The panel with its outside results checked, and those that are `quoted` as the text itself.

    Results that differ from their sources are the objections of one more seat.
    """
    results = all_named(panel, quoted)
    owed = {at: each for at, each in enumerate(results) if not _needs_no_check(each)}
    done = together(*(_Check(asker, panel.candidate, each).run for each in owed.values()))
    gaps: tuple[Gap, ...] = ()
    for (at, result), checked in zip(owed.items(), done, strict=True):
        results[at] = _after(result, checked.sourcing)
        if checked.sourcing.finding is Traced.DIFFERS:
            gaps += (_objection(result, checked),)
    audits = panel.audits
    if gaps:
        same = audits[0].model_dump(include={"status", "relied"})  # It has no view of its own on these.
        reading = "It compared the outside results with their sources."
        audits += (Audit(verdict=Verdict.FAIL, model=gaps[0].ruled_by, reading=reading, gaps=gaps, **same),)
    return panel.model_copy(update={"audits": audits, "outside": tuple(results)})
