"""A paper as results, proofs and uses."""

from collections.abc import Sequence

from models.errors import UserError
from producer.inputs.documents import Document
from models.naming import listed
from producer.inputs.origins import Place
from producer.inputs.paper.blocks import Span
from producer.inputs.paper.proofs import find_results
from producer.inputs.paper.results import AUDITED, PaperResult
from producer.inputs.paper.setting import SettingIndex
from producer.inputs.paper.source import PaperSource
from producer.inputs.paper.uses import Links, rests_on
from worker.kinds.audit.standings import Support


def labels(results: Sequence[PaperResult]) -> str:
    return listed([each.label for each in results])


class ParsedPaper:
    """A paper's structure. Read its document with `packages=True`, for what its `.sty` files declare."""

    def __init__(self, document: Document) -> None:
        self.source = PaperSource(document)
        self.results: list[PaperResult] = find_results(self.source)  # In reading order.
        self._setting = SettingIndex(self.source, self.results)
        self.links = Links(self.source, self.results, self._setting)
        self.links.link()
        self.settings: dict[PaperResult, list[Span]] = {}  # The definitions and notation that each needs.
        self.cut: list[PaperResult] = []  # Those that need more than fits.
        for result in (each for each in self.results if each.support in AUDITED):
            self._settle(result)

    def _settle(self, result: PaperResult) -> None:
        def needed() -> tuple[list[Span], int]:
            shown = [each.block.span for each in (*result.ancestors, *result.uses, *result.mentions)]
            return self._setting.needed(result, [result.block.span, *self.links.own_spans(result)], shown)

        (spans, dropped), known = needed(), len(result.uses)
        for other in self.links.leaned_on(spans):
            if other.start < result.last_start and other.parent is not result:
                self.links.loosely(result, other)
        if len(result.uses) > known:
            spans, dropped = needed()
        self.settings[result] = spans
        self.cut += [result] if dropped else []

    def place(self, result: PaperResult) -> Place:
        return self.source.place(result.block.span)

    def find(self, label: str) -> PaperResult:
        """The result of this label, or of this name, such as "Lemma 2.1"."""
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
            raise UserError(f"{name} has no result labelled {label!r}. Use one of: {labels(self.results)}.")
        return originals[0]

    def claims(self, label: str | None = None) -> list[PaperResult]:
        """What the paper, or its result of this label, asserts and rests on."""
        unasserted = (Support.CONJECTURE, Support.RESTATEMENT)
        asserted = [each for each in self.results if each.support not in unasserted]
        chosen = rests_on(asserted if label is None else [self.find(label)])
        return [each for each in self.results if each in chosen]

    def share_read(self, results: Sequence[PaperResult]) -> float:
        """How much of the text lies in the statements and proofs of these results."""
        covered, reach = 0, 0
        for start, end in sorted(span for each in results for span in each.spans):
            covered += max(0, end - max(start, reach))
            reach = max(reach, end)
        return covered / len(self.source.body.trimmed(self.source.text).of(self.source.text))
