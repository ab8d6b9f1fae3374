"""A paper as results, proofs and uses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from models.errors import UserError
from producer.inputs.documents import Document
from producer.inputs.origins import Place
from producer.inputs.paper.blocks import Span
from producer.inputs.paper.names import Names, give_labels
from producer.inputs.paper.proofs import find_results
from producer.inputs.paper.results import Result
from producer.inputs.paper.setting import MAX_BYTES, Setting
from producer.inputs.paper.source import Source
from producer.inputs.paper.uses import Links, own_spans, rests_on
from worker.kinds.audit.standings import Support

MAX_BLOCKS = 3_000  # Statements, proofs and headings. A long book has fewer.
MAX_LISTED = 30  # Labels named in one line.
MAX_CIRCLES = 10  # That are named. No result on any circle can pass.

AUDITED = (Support.PROVED, Support.IMMEDIATE)


def _listed(results: Sequence[Result]) -> str:
    return ", ".join(each.label for each in results[:MAX_LISTED]) + (
        ", …" if len(results) > MAX_LISTED else ""
    )


def circles(results: Sequence[Result]) -> Iterator[list[Result]]:
    """Each starts and ends with the same result, and each member uses the next."""
    graph = {result: list(result.uses) for result in results}
    for _ in range(MAX_CIRCLES):
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            graph[circle[0]].remove(circle[1])
            yield circle


class Paper:
    """Read the document with `packages=True`, so that its `.sty` files can declare theorems and macros."""

    def __init__(self, document: Document) -> None:
        self.source = Source(document, MAX_BLOCKS)
        self.results: list[Result] = find_results(self.source)  # In reading order.
        give_labels(self.results)
        self._setting = Setting(self.source, self.results)
        self.links = Links(self.source, self.results, Names(self.source, self.results), self._setting)
        self.links.link()
        self.settings: dict[Result, list[Span]] = {}  # The definitions and notation that each needs.
        self._cut: list[Result] = []
        for result in (each for each in self.results if each.support in AUDITED):
            self._settle(result)

    def _settle(self, result: Result) -> None:
        def needed() -> tuple[list[Span], int]:
            shown = (each.block.span for each in (*result.ancestors, *result.uses, *result.mentions))
            return self._setting.needed(result, [result.block.span, *self.proof(result)], shown)

        (spans, dropped), known = needed(), len(result.uses)
        for other in self.links.leaned_on(spans):
            if other.start < result.start and other.parent is not result:
                self.links.loosely(result, other)
        if len(result.uses) > known:
            spans, dropped = needed()
        self.settings[result] = spans
        self._cut += [result] if dropped else []

    def proof(self, result: Result) -> list[Span]:
        """Without the proofs of the results that are stated inside it."""
        return own_spans(result, self.links.children[result])

    def place(self, result: Result) -> Place:
        return self.source.place(result.block.span)

    def find(self, label: str) -> Result:
        """By its label, or by its name, such as "Lemma 2.1"."""
        wanted = " ".join(label.split())
        found = [each for each in self.results if wanted in (each.label, each.block.label)] or [
            each for each in self.results if wanted.lower() in (each.label.lower(), each.name.lower())
        ]
        name, originals = self.source.document.name, list(dict.fromkeys(each.original for each in found))
        if len(originals) > 1:
            raise UserError(f"{name} has {len(originals)} results called {label!r}. Give each its own label.")
        if not self.results:
            raise UserError(f"{name} has no marked results. Leave out --label to audit it as one text.")
        if not found:
            raise UserError(f"{name} has no result labelled {label!r}. Use one of: {_listed(self.results)}.")
        return originals[0]

    def claims(self, label: str | None = None) -> list[Result]:
        """What the paper, or its result of this label, asserts and rests on."""
        asserted = (
            each for each in self.results if each.support not in (Support.CONJECTURE, Support.RESTATEMENT)
        )
        chosen = rests_on(list(asserted) if label is None else [self.find(label)])
        return [each for each in self.results if each in chosen]

    def warnings(self, results: Sequence[Result], *, whole: bool) -> Iterator[str]:
        """About these results. With `whole`, also about what lies outside them."""
        for circle in circles(results):
            yield f"These results use each other in a circle: {' → '.join(each.label for each in circle)}."
        users: dict[Result, list[Result]] = {result: [] for result in results}
        for result in results:
            for used in result.uses:
                users[used].append(result)
        for result in results:
            named, by = f"{self.place(result)}: {result.label}", _listed(users[result])
            if result.support in (Support.UNPROVED, Support.CONJECTURE):
                yield f"{named} is used by {by}, and never proved." if by else f"{named} is never proved."
            elif result.support is Support.CITED and by:
                yield f"{named} is used by {by}, and never proved: it is cited from the literature."
        spans = (
            [self.source.body]
            if whole
            else [span for each in results for span in (each.block.span, *each.proofs)]
        )
        broken = (each for each in self.source.citations.within(*spans) if self.links.is_broken(each))
        yield from dict.fromkeys(
            f"{self.source.place(each.span)}: broken reference to {each.key}." for each in broken
        )
        for label, count in Counter(each.block.label for each in results if each.block.label).items():
            if count > 1:
                yield f"{count} results have the label {label}. A reference to it counts as one to the first."
        idle = [each for each in results if each.block.word == "lemma" and not users[each]]
        if whole and idle and len(idle) < len(results):
            yield (
                f"No proof cites {_listed(idle)}. If one relies on such a lemma, cite it there: "
                "auditors are shown only what a proof cites."
            )
        if cut := [each for each in self._cut if each in users]:
            yield f"Only {MAX_BYTES:,} bytes of definitions are shown with each of: {_listed(cut)}."
