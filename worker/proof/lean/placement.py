"""Where a goal stands in its file, and the steps by which Lean is brought there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from worker.proof.lean.holes import Blank, Hole, Site, edited
from worker.proof.lean.layout import term_for
from worker.tools.lean.reports import Step
from worker.tools.lean.sources import Span


def _answered(text: str, blanks: Sequence[Blank], answers: Mapping[int, str]) -> Step:
    """The text with the answers in its blanks."""
    changes, spans, growth = [], list[Span](), 0
    for blank in (each for each in blanks if each.number in answers):
        start, stop, term = blank.sorry.start, blank.sorry.stop, term_for(blank.sorry, answers[blank.number])
        changes.append((start, stop, term))
        spans.append((start + growth, start + growth + len(term)))
        growth += len(term) - (stop - start)
    return Step(text=edited(text, changes), written=tuple(spans))


def whole(text: str) -> Step:
    """A step that is all a model's."""
    return Step(text=text, written=((0, len(text)),))


@dataclass(frozen=True)
class Placement:
    source: str  # The file.
    start: int  # Up to here, Lean reads the file as it is.
    place: int  # Where the hole's command begins in it. A lemma stands just before that.
    site: Site
    blanks_before: Sequence[Blank] = ()  # Those between the two offsets, counted from `start`.
    blanks_within: Sequence[Blank] = ()  # Those in the site's own text.
    given: Mapping[int, str] = field(default_factory=dict)  # The answers that are settled.
    lemmas: tuple[str, ...] = ()  # For a lemma, those that stand before it.

    @classmethod
    def of(cls, source: str, hole: Hole, given: Mapping[int, str] | None = None) -> "Placement":
        """With `given`, the hole's answers are filled in: those that it has, and the others by the prover."""
        blanks = () if given is None else hole.blanks
        start = min([hole.place, *(each.place for each in blanks)])
        before = [each.counted_from(start) for each in blanks if each.place < hole.place]
        within = [each.counted_from(hole.place) for each in blanks if each.place == hole.place]
        return cls(source, start, hole.place, hole.site, before, within, given or {})

    @property
    def asked(self) -> list[Blank]:
        """The blanks that a proof must answer."""
        return [each for each in (*self.blanks_before, *self.blanks_within) if each.number not in self.given]

    def approach(self, answers: Mapping[int, str]) -> tuple[Step, ...]:
        """The steps from `start` to where helpers go."""
        between = _answered(
            self.source[self.start : self.place], self.blanks_before, {**answers, **self.given}
        )
        return (*[between] * bool(between.text), *map(whole, self.lemmas))

    def answered_site(self, answers: Mapping[int, str]) -> tuple[Site, tuple[Span, ...]]:
        """The site with the answers in its statement, and where those are."""
        step, sorry = (
            _answered(self.site.text, self.blanks_within, {**answers, **self.given}),
            self.site.sorry,
        )
        moved = sorry.moved(len(step.text) - len(self.site.text))
        return self.site.model_copy(update={"text": step.text, "sorry": moved}), step.written

    def of_lemma(self, site: Site, earlier: Sequence[str], answers: Mapping[int, str]) -> "Placement":
        given = {**answers, **self.given}
        return replace(self, site=site, blanks_within=(), given=given, lemmas=(*self.lemmas, *earlier))
