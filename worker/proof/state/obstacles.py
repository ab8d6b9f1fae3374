"""What stands in the way of a text. Every verdict, of a search or of an audit, follows from this rule:

**A counterexample or an objection stands until a finished check finds it wrong.**

A check that was stopped, failed, could not be paid for, could not be read or could not be made clears
nothing. No text is accepted while anything stands against it, however many auditors have passed it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from operator import not_

from pydantic import Field

from models.frozen import Frozen
from worker.proof.printing.markdown import shortened
from worker.proof.state.bank import aimed_at, argument_of, faulted, founded, gists
from worker.proof.state.gists import LEMMA_ID, gist
from worker.proof.state.records import (
    ANSWER,
    STATEMENT,
    Audit,
    Candidate,
    Certificate,
    Claim,
    Examination,
    Finding,
    Gap,
    Panel,
    Recheck,
    Ruling,
)

QUOTED = 200  # Characters of a model's words that an obstacle repeats.


class ObstacleKind(StrEnum):
    COUNTEREXAMPLE = "counterexample"
    OBJECTION = "objection"
    UNPROVED_LEMMA = "unproved-lemma"
    OPPOSITE = "opposite"  # A text that claims the opposite.


class Obstacle(Frozen):
    kind: ObstacleKind
    text: str  # In sentences.
    confirmed: bool = False  # A finished check found it right.
    unfinished: bool = False  # A check of it is owed, which `producer retry` makes.
    id: str = Field(default="", exclude_if=not_)  # Of the objection or the counterexample.
    repairable: bool = Field(default=False, exclude_if=not_)  # A checker found how to close the gap.


def named(text: Candidate) -> str:
    repair = f", repair {text.turn}" if text.turn else ""
    return f"the {text.claim} of route {text.route}, round {text.round}{repair}" if text.route else "the text"


def _quoted(words: str) -> str:
    return shortened(words, QUOTED)


def _of_certificate(certificate: Certificate, *, panel_owed: bool = False) -> Obstacle:
    confirmed = certificate.finding is Finding.REFUTED
    target = "the statement" if certificate.target == STATEMENT else _quoted(certificate.target)
    why = "Its program ran, and a checker accepted it." if confirmed else _quoted(certificate.reason)
    owed = " Its final audit as a disproof did not finish." if panel_owed else ""
    return Obstacle(
        kind=ObstacleKind.COUNTEREXAMPLE,
        text=f"A counterexample to {target} stands ({certificate.finding}). {why}{owed}",
        confirmed=confirmed,
        id=certificate.id,
        unfinished=panel_owed or not (confirmed or certificate.argued),
    )


def of_gap(gap: Gap, text: Candidate) -> Obstacle:
    owed = f", and its check did not finish ({_quoted(gap.ruling_reason)})" if gap.check_failed else ""
    return Obstacle(
        kind=ObstacleKind.OBJECTION,
        text=f"An objection to {named(text)} ({gap.place}) stands{owed}: {_quoted(gap.text)}",
        confirmed=gap.ruling is not Ruling.UNCHECKED,
        id=gap.id,
        repairable=gap.ruling is Ruling.REPAIRABLE,
        unfinished=gap.check_failed,
    )


def _opposite(words: str, unfinished: bool = False) -> Obstacle:
    return Obstacle(kind=ObstacleKind.OPPOSITE, text=words, unfinished=unfinished)


def _line_mark(text: Candidate, line: str) -> str:
    """A line's mark. It names the route, since another may mean something else by the same words."""
    return f"{text.route}: {''.join(line.split())}"


def _marks(text: Candidate) -> set[str]:
    """All by which something that was raised earlier finds this text: itself, its lemmas and its lines."""
    lemmas = (mark for lemma in text.lemmas for mark in (lemma.id, *gists(text, lemma)))
    return {text.gist, *lemmas, *(_line_mark(text, line) for line in text.text.split("\n"))}


def _offered(panel: Panel) -> str:
    """The gist of the counterexample that a panel judged, if its text is one."""
    text = panel.candidate
    return gist((argument_of(text) or "") if text.counterexample else text.text)


def _undecided(panel: Panel) -> bool:
    """Whether a seat reached no verdict, or the check of an objection reached no ruling."""
    return any(audit.fault for audit in panel.audits) or any(gap.check_failed for gap in panel.objections)


@dataclass(frozen=True)
class Docket:
    """Every hunt, audit and panel of one run, and the rule applied to them."""

    examinations: Sequence[Examination]
    panels: Sequence[Panel]
    rechecks: Sequence[Recheck] = ()
    unheard: Sequence[str] = ()  # The routes whose last word is a disproof with a program that could not end.

    def against(self, text: Candidate) -> list[Obstacle]:
        """All that keeps a text from being accepted. Empty is the only state in which it may be."""
        unchecked = map(_of_certificate, self.to_recheck(text))
        return list(dict.fromkeys((*self.flaws(text), *self.opposition(text), *unchecked)))

    def to_recheck(self, text: Candidate) -> list[Certificate]:
        """Counterexamples that nobody has yet been asked to hold against it: those to its route's earlier
        texts, and those to any other text's answer."""
        if text.gist not in self._written:
            return []
        asked = {each.certificate for checked, each in self._rechecked if checked.gist == text.gist}
        written_at = (text.round or 0, text.turn)
        earlier = (
            attack
            for hunted, attack in self._standing
            if (hunted.route == text.route and (hunted.round or 0, hunted.turn) < written_at)
            or (attack.target == ANSWER and hunted.gist != text.gist)
        )
        owed = {each.id: each for each in earlier if each.target != STATEMENT and each.id not in asked}
        return list(owed.values())

    def flaws(self, text: Candidate) -> list[Obstacle]:
        """What stands against its own lines, in whichever text they were attacked.

        To answer a counterexample, a text must drop or change the claim. A hunter's silence is no answer.
        """
        marks = _marks(text)
        raised = [obstacle for hit, obstacle in self._raised if not marks.isdisjoint(hit)]
        return [*raised, *self._unproved_lemmas(text)]

    def opposition(self, text: Candidate) -> list[Obstacle]:
        """What contradicts its conclusion. A proof also waits for every disproof to be found wrong."""
        passed = [panel.candidate for panel in self._passed if panel.candidate.claim is not text.claim]
        obstacles = [_opposite(f"The final audit passed {named(each)}.") for each in passed]
        return obstacles + (self.against_the_statement if text.claim is Claim.PROOF else [])

    @cached_property
    def contradictory(self) -> bool:
        """Whether a proof and a disproof have both passed, so that the auditors are wrong about one."""
        return {Claim.PROOF, Claim.DISPROOF} <= {panel.candidate.claim for panel in self._passed}

    @cached_property
    def counterexamples(self) -> list[Certificate]:
        """The standing counterexamples to the problem. Only an upheld objection of error ends one."""
        wrong = {_offered(panel) for panel in self.panels if any(gap.finds_wrong for gap in panel.objections)}
        aimed = (each for _, each in self._standing if each.target == STATEMENT)
        return [each for each in aimed if gist(each.argument) not in wrong]

    @cached_property
    def against_the_statement(self) -> list[Obstacle]:
        """The hunters' counterexamples to it, and the explorers' disproofs that no check has found wrong."""
        undecided = [panel for panel in self.panels if _undecided(panel)]
        offered = set(map(_offered, undecided))
        obstacles = [
            _of_certificate(each, panel_owed=gist(each.argument) in offered) for each in self.counterexamples
        ]
        owed = {panel.candidate.gist for panel in undecided}
        owed |= {each.written.gist for each in self.examinations if each.held_back}
        for text in (each.written for each in self.examinations):
            if text.claim is Claim.DISPROOF and not self._found_wrong(text):
                unfinished = text.gist in owed or any(each.unfinished for each in self.flaws(text))
                obstacles.append(_opposite(f"No finished check has found {named(text)} wrong.", unfinished))
        unheard = "The disproof of route {} was not audited, since its program could not run to its end."
        obstacles += (_opposite(unheard.format(route), unfinished=True) for route in self.unheard)
        return obstacles

    @cached_property
    def audits(self) -> list[tuple[Candidate, Audit]]:
        own = [(each.written, each.audit) for each in self.examinations if each.audit]
        return own + [(panel.candidate, audit) for panel in self.panels for audit in panel.audits]

    @cached_property
    def _passed(self) -> list[Panel]:
        """The panels that passed a text outright. One on conditions settles nothing: they may be false."""
        outright = (panel for panel in self.panels if panel.passed and not panel.conditions)
        return [panel for panel in outright if not self._found_wrong(panel.candidate)]

    @cached_property
    def _standing(self) -> list[tuple[Candidate, Certificate]]:
        return [(each.written, one) for each in self.examinations for one in each.standing]

    @cached_property
    def _raised(self) -> list[tuple[set[str], Obstacle]]:
        """Each standing objection, and each standing attack on a lemma or a step, with the marks it hits."""
        raised = [
            ({text.gist, *faulted(text, gap)}, of_gap(gap, text))
            for text, audit in self.audits
            for gap in audit.objections
        ]
        for text, attack in self._standing:
            if attack.target != STATEMENT:
                lines = (_line_mark(text, line) for line in text.text.split("\n") if attack.quotes(line))
                raised.append(({text.gist, *lines, *aimed_at(text, attack)}, _of_certificate(attack)))
        standing = {attack.id for _, attack in self._standing}
        for text, each in self._rechecked:
            if each.gap.stands and each.certificate in standing:
                raised.append(({text.gist}, of_gap(each.gap, text)))
        return raised

    @cached_property
    def _rechecked(self) -> list[tuple[Candidate, Recheck]]:
        """Each recheck, with the text that it is of."""
        written = [each.written for each in self.examinations]
        return [(text, each) for each in self.rechecks for text in written if each.is_of(text)]

    @cached_property
    def _written(self) -> set[str]:
        """The gist of every explorer's text, and the id of every lemma."""
        texts = [each.written for each in self.examinations]
        return {text.gist for text in texts} | {lemma.id for text in texts for lemma in text.lemmas}

    def _found_wrong(self, text: Candidate) -> bool:
        """Whether a confirmed flaw, flaws that are owed no check, or a finished panel found it wrong."""
        flaws = self.flaws(text)
        if any(each.confirmed and not each.repairable for each in flaws):
            return True
        if any(each.repairable for each in flaws):  # Then it is probably right, whatever it lacks.
            return False
        if flaws and not any(each.unfinished for each in flaws):
            return True
        panels = (panel for panel in self.panels if panel.candidate.gist == text.gist)
        return any(panel.rejected and not _undecided(panel) for panel in panels)

    def _unproved_lemmas(self, text: Candidate) -> Iterator[Obstacle]:
        """An obstacle if the text lacks the proof of a lemma that it cites, or if they form a circle."""
        if text.gist not in self._written:
            return  # A hunter's disproof names the lemmas of the text that it attacks.
        held = {lemma.id: lemma for lemma in text.lemmas}
        cited = (set(re.findall(LEMMA_ID, text.text)) & self._written) - {each.alias for each in text.lemmas}
        if unproved := sorted((cited | held.keys()) - founded(held.keys(), held)):
            yield Obstacle(
                kind=ObstacleKind.UNPROVED_LEMMA,
                text=f"Unproved lemmas are cited in {named(text)}: {', '.join(unproved)}. The text lacks "
                "the proof of each or of a lemma that it cites, or they cite each other in a circle.",
            )
