"""Which result a label or a number stands for."""

from collections import defaultdict
from collections.abc import Sequence

from producer.inputs.paper.blocks import BlockKind, Span, innermost
from producer.inputs.paper.citations import Citation
from producer.inputs.paper.results import PaperResult
from producer.inputs.paper.source import PaperSource


class Names:
    def __init__(self, source: PaperSource, results: Sequence[PaperResult]) -> None:
        self._results, self._citations = results, source.citations
        homes = innermost(((each.block.span, each) for each in results), source.labels.values())
        # Also the labels of equations and items within a statement.
        self.labelled = {label: homes[at] for label, at in source.labels.items() if at in homes}
        self._named: dict[str, list[PaperResult]] = defaultdict(list)
        for result in results:
            self._named[result.name].append(result)
        self._solutions = [block.span for block in source.of_kind(BlockKind.SOLUTION)]

    def _by_number(self, name: str, position: int) -> PaperResult | None:
        """The result of a name such as "Lemma 2". Solutions gathered into one file each count from 1."""
        scope = next((span for span in self._solutions if span.holds(position)), None)
        found = self._named.get(name) or self._named.get(name.rstrip("abcdefgh"), [])
        if scope and len(self._solutions) > 1:
            word, _, number = name.lower().partition(" ")
            local = [each for each in self._results if scope.holds(each.start) and each.block.word == word]
            counted = local[int(number) - 1 : int(number)] if number.isdecimal() else []
            found = [each for each in found if each in local] or counted
        return next((each for each in reversed(found) if each.start <= position), found[0] if found else None)

    def _one(self, key: str, citation: Citation) -> PaperResult | None:
        return self._by_number(key, citation.span.start) if citation.by_number else self.labelled.get(key)

    def cited(self, citation: Citation) -> list[PaperResult]:
        """One result, those of a range, or none if the citation points at something else."""
        last = self._one(citation.key, citation)
        first = self._one(citation.range_from, citation) if citation.range_from else None
        if first and last and first.start < last.start:
            between = (each for each in self._results if first.start <= each.start <= last.start)
            return [each for each in between if each.block.word == last.block.word]
        return [last] if last else []

    def cited_in(self, span: Span) -> list[PaperResult]:
        citations = self._citations.within(span)
        return list(dict.fromkeys(each for citation in citations for each in self.cited(citation)))
