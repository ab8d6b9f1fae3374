"""The earlier results of a paper, which `--assume-earlier` lets a text use without proof."""

import re
from collections.abc import Collection, Iterator, Sequence

from models.frozen import Frozen
from worker.kinds.search.records import Work
from worker.proof.markdown import paragraphs
from worker.proof.roles.prompting import Passage
from worker.proof.state.records import OutsideResult, Source

_OFFER = (
    "The problem comes from a paper, and its author lets you assume the earlier results that follow. "
    "List each one that you use as an outside result, under the name given here. Your result is conditional "
    "on those, so use none that you can easily do without."
)


class Assumption(Frozen):
    label: str
    name: str  # As the paper prints it, such as "Lemma 2.1".
    statement: str

    @property
    def result(self) -> OutsideResult:
        return OutsideResult(
            name=f"{self.name} of the paper", statement=self.statement, source=Source.ASSUMED
        )

    def named_in(self, text: str, own: Collection[str]) -> bool:
        """Whether the text cites it. `own` name the author's lemmas, which "Lemma 2" may mean instead."""
        name = r"[\s~]+".join(map(re.escape, self.name.split()))
        ambiguous = self.name.casefold().removeprefix("lemma ") in map(str.casefold, own)
        ways = [name + r"\s+of\s+the\s+paper" * ambiguous, rf"ref\{{{re.escape(self.label)}"]
        ways += [re.escape(self.label)] if ":" in self.label else []
        return bool(re.search(rf"(?<!\w)(?:\\\w*)?(?:{'|'.join(ways)})(?![\w:-]|\.\w)", text, re.IGNORECASE))


def offered(assumptions: Sequence[Assumption]) -> Iterator[Passage]:
    """The assumptions as passages of a prompt. The nearest come first, since the end may be trimmed."""
    if assumptions:
        yield Passage("WHAT YOU MAY ASSUME", _OFFER)
    for each in reversed(assumptions):
        yield Passage(each.result.name, each.statement)


def with_assumptions(work: Work, assumptions: Sequence[Assumption]) -> Work:
    """The work with each that it names, listed or not, as an outside result in the paper's own words."""
    own = [lemma.alias for lemma in work.lemmas]

    def outside(listed: Sequence[OutsideResult], *texts: str) -> dict[str, object]:
        others = [one for one in listed if not any(each.named_in(one.name, ()) for each in assumptions)]
        names, text = paragraphs(*(one.name for one in listed)), paragraphs(*texts)
        used = (each.result for each in assumptions if each.named_in(names, ()) or each.named_in(text, own))
        return {"outside": (*others, *used)}

    lemmas = tuple(
        each.model_copy(update=outside(each.outside, *each.setting, each.statement, each.proof))
        for each in work.lemmas
    )
    return work.model_copy(update=outside(work.outside, work.argument) | {"lemmas": lemmas})
