"""What each result rests on.

A proof's citation of a result is a use. Looser signs, such as a citation in a statement or "the previous
lemma", make a use only of an earlier result, and only if that closes no circle. Otherwise they make a
mention, whose statement auditors are shown and may not assume. So a wrong guess never passes a proof.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from models.reachable import reachable
from producer.inputs.documents import Format
from producer.inputs.paper.blocks import BlockKind, Span, innermost
from producer.inputs.paper.citations import Citation
from producer.inputs.paper.names import Names
from producer.inputs.paper.results import AUDITED, PaperResult
from producer.inputs.paper.setting import SettingIndex
from producer.inputs.paper.source import PaperSource
from worker.kinds.audit.standings import Support

MAX_RECALLED = 12  # Results that "the lemmas above" can mean.
MIN_TITLE_WORDS = 2  # A title of one word could be met by chance.

_NAME = r"\s+(?:the\s+|our\s+)?(?:[A-Za-z]+[\s~]*)?[(`]?\Z"
_FOR_WORDING = re.compile(
    rf"\b(?:hypothes[ei]s|assumptions?|notations?|conditions?|setting|situation)"
    rf"\s+(?:of|in|from|as in){_NAME}",
    re.I,
)
_IN_PASSING = re.compile(
    rf"\b(?:proofs? of|prov(?:e|es|ing)|(?:used|needed|useful|as|later|stated) (?:in|for)"
    rf"|cf\.|compare|unlike){_NAME}",
    re.I,
)
_LEANS = re.compile(rf"\b(?:by|from|via|using|apply|applying|thanks to|due to){_NAME}", re.I)
_RECALLS = re.compile(
    r"\b(?:(?P<which>previous|preceding|above|last|earlier|foregoing)|the|these|both)\s+(?:(?P<count>two|three|four)\s+)?"
    r"(?P<word>lemma|proposition|theorem|corollary|claim)(?P<plural>s|ta)?\b(?![\s~]*(?:\\\w*ref|\d|of\b|[(`]|\\\())",
    re.IGNORECASE,
)
_COUNTS = {"two": 2, "three": 3, "four": 4}
_NO_RESULT = re.compile(r"(?:fig|tab|sec|subsec|app|ch)[a-z]*[:._-]", re.IGNORECASE)


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", text.lower()))


def rests_on(results: Sequence[PaperResult]) -> set[PaperResult]:
    """These results and all that they use, directly or not."""
    return reachable(results, lambda result: result.uses)


class Links:
    """The uses and mentions among a paper's results, and what an excerpt needs to know about them."""

    def __init__(self, source: PaperSource, results: Sequence[PaperResult], setting: SettingIndex) -> None:
        self.source, self.results, self.setting = source, results, setting
        self.names = Names(source, results)
        self.children: dict[PaperResult, list[PaperResult]] = defaultdict(list)
        # The places of the labels, in the proofs of other results, that each result cites.
        self.borrowed: dict[PaperResult, list[tuple[PaperResult, int]]] = defaultdict(list)
        self.cited_as: dict[tuple[PaperResult, PaperResult], str] = {}  # Where that is not by label.
        self._titled: dict[tuple[str, ...], list[PaperResult]] = defaultdict(list)
        self._used: set[PaperResult] = set()
        owned = ((span, result) for result in results for span in result.proofs)
        self._proved_in = innermost(owned, source.labels.values())  # By the place of a label.

    def link(self) -> None:
        for result in self.results:
            if result.parent:
                self.children[result.parent].append(result)
            titles = (result.block.title, result.block.label.rpartition(":")[2])
            for title in dict.fromkeys(map(_words, titles)):
                if sum(len(word) > 2 and word.isalpha() for word in title) >= MIN_TITLE_WORDS:
                    self._titled[title].append(result)
        loose = [(result, other) for result in self.results for other in self._firm_links(result)]
        for result, other in loose:
            self.loosely(result, other)
        for result in self.results:
            if result.support is Support.IMMEDIATE and not result.uses:
                for other in self._before(result.start, ("theorem", "proposition", "lemma", "corollary"))[:1]:
                    self.loosely(result, other)

    def own_spans(self, result: PaperResult) -> list[Span]:
        """A result's proofs, less the proofs of the results that are stated inside them."""
        holes = sorted(span for child in self.children[result] for span in child.proofs)
        spans = []
        for start, end in result.proofs:
            for hole in holes:
                if start <= hole.start < end and hole not in result.proofs:
                    spans.append(Span(start, hole.start))
                    start = hole.end
            spans.append(Span(start, end))
        return [span for span in spans if span.start < span.end]

    def _use(self, result: PaperResult, other: PaperResult) -> None:
        if other is not result and other not in result.uses:
            result.uses.append(other)
            self._used.add(other)
            result.mentions = [each for each in result.mentions if each is not other]

    def _mention(self, result: PaperResult, other: PaperResult) -> None:
        if other not in (result, *result.uses, *result.mentions, *result.ancestors):
            result.mentions.append(other)

    def loosely(self, result: PaperResult, other: PaperResult) -> None:
        earlier = other.start < result.last_start
        usable = earlier and other.support not in (Support.CONJECTURE, Support.ENCLOSED)
        if other in result.uses or (usable and not (result in self._used and result in rests_on([other]))):
            self._use(result, other)
        else:
            self._mention(result, other)

    def _before(self, position: int, words: Sequence[str]) -> list[PaperResult]:
        """The earlier results of these kinds, nearest first, and none from a proof that has ended."""
        return [
            each.original
            for each in reversed(self.results)
            if each.start < position and each.block.word in words
            if not each.parent or any(span.holds(position) for span in each.parent.proofs)
        ]

    def _wording_before(self, citation: Citation) -> str:
        return self.source.live[max(0, citation.span.start - 60) : citation.span.start]

    def _targets(self, result: PaperResult, citation: Citation) -> list[PaperResult]:
        cited = [each.original for each in self.names.cited(citation)]
        for other in cited if citation.by_number or citation.range_from else ():
            self.cited_as[result, other] = other.name if citation.range_from else citation.key
        position = self.source.labels.get(citation.key, -1)
        owner = None if cited else self._proved_in.get(position)
        if owner and owner is not result and owner not in result.ancestors:
            self.borrowed[result].append((owner, position))
            return [owner]
        return cited

    def is_broken(self, citation: Citation) -> bool:
        """Whether a citation points at nothing. In LaTeX, a typed number is then likely another work's."""
        if not citation.by_number:
            return citation.key not in self.source.labels and not self._anchors_heading(citation)
        word, number = citation.key.lower().split()
        numbers = [each.number.lower() for each in self.source.blocks if each.word == word and each.number]
        alike = any(each.count(".") == number.count(".") for each in numbers)
        known = number in numbers or number.rstrip("abcdefgh") in numbers
        return self.source.document.format is Format.TEXT and alike and not known

    def _anchors_heading(self, citation: Citation) -> bool:
        return self.source.live.startswith("](", citation.span.start) and any(
            _words(citation.key) == _words(each.title) for each in self.source.of_kind(BlockKind.HEADING)
        )

    def _firm_links(self, result: PaperResult) -> Iterator[PaperResult]:
        """Makes a result's firm links, and yields the results to which it has a loose one."""
        if result.support is Support.ENCLOSED and result.parent:
            self._use(result, result.parent)
        if result.support not in AUDITED:
            return
        spans = self.own_spans(result)
        for child in self.children[result]:
            if child.original.support not in (Support.ENCLOSED, Support.CONJECTURE):
                self._use(result, child.original)
        if result.support is Support.IMMEDIATE:
            for other in self.results:
                if other.proofs and (other.restates is result or result.restates is other):
                    self._use(result, other)
            spans = [each.span for each in self.setting.lead_in(result.start)[-1:]]
        for citation in self.source.citations.within(result.block.span, *spans):
            key = citation.key
            if self.is_broken(citation) and not _NO_RESULT.match(key) and key not in result.missing:
                result.missing.append(key)
            for other in self._targets(result, citation):
                if other.parent is not result and not self._link_firmly(result, citation, other):
                    yield other
        for span in (result.block.span, *spans):
            yield from (each for each in self._recalled(result, span) if each.parent is not result)

    def _link_firmly(self, result: PaperResult, citation: Citation, other: PaperResult) -> bool:
        """Links by a citation, or returns False if its place and wording leave open whether it is a use."""
        before = self._wording_before(citation)
        in_proof = any(span.holds(citation.span.start) for span in result.proofs)
        if in_proof and other.support is Support.ENCLOSED and other.parent in result.ancestors:
            result.quotes += [] if other in result.quotes else [other]
        elif (
            _FOR_WORDING.search(before)
            or (other in result.ancestors and not _LEANS.search(before))
            or (other.support is Support.CONJECTURE and self._supposed(result, other))
        ):
            self._mention(result, other)
        elif in_proof and not _IN_PASSING.search(before) and not self._in_title(result, citation, other):
            self._use(result, other)
        else:
            return False
        return True

    def _in_title(self, result: PaperResult, citation: Citation, other: PaperResult) -> bool:
        """Whether a proof that is shared, as in "Proof of Theorems 1 and 2", names its other owner."""
        return any(span.holds(citation.span.start) for span in other.proofs if span in result.proofs)

    def _supposed(self, result: PaperResult, conjecture: PaperResult) -> bool:
        """Whether the statement itself names the conjecture, as its hypothesis or as what it settles."""
        return conjecture in self.names.cited_in(result.block.span)

    def _recalled(self, result: PaperResult, span: Span) -> Iterator[PaperResult]:
        """The results that the words point at: "by the previous lemma", "by the gap principle"."""
        for found in _RECALLS.finditer(self.source.live, *span):
            word = found["word"].lower()
            if found["which"] or found["plural"] or word not in (result.block.word, "theorem", "claim"):
                before = self._before(found.start(), (word, "theorem"))
                earlier = [each for each in before if each is not result]
                if found["plural"] and not found["count"] and word != "theorem":
                    earlier = list(takewhile(lambda each: each.block.word != "theorem", earlier))
                count = _COUNTS.get((found["count"] or "").lower(), MAX_RECALLED if found["plural"] else 1)
                yield from [each for each in earlier if each.block.word == word][:count]
        if not self._titled:
            return
        words = _words(re.sub(r"\\(?:label|\w*ref)\{[^{}]*\}", "", span.of(self.source.live)))
        for length in {len(title) for title in self._titled}:
            for start in range(len(words)):
                titled = self._titled.get(words[start : start + length], ())
                if len(titled) == 1 and titled[0].start < span.start:
                    yield titled[0].original

    def leaned_on(self, spans: Sequence[Span]) -> Iterator[PaperResult]:
        """The results behind a setting, as in "By Lemma 2, we may define"."""
        for citation in self.source.citations.within(*spans):
            if _LEANS.search(self._wording_before(citation)):
                yield from (each.original for each in self.names.cited(citation))
