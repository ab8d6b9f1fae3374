"""What is wrong with a paper's structure, before any model has read it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from producer.inputs.paper.blocks import BlockKind
from producer.inputs.paper.results import PaperResult
from producer.inputs.paper.setting import MAX_BYTES
from producer.inputs.paper.structure import ParsedPaper, labels
from worker.kinds.audit.standings import Support

MAX_CIRCLES = 10  # That are named. No result on any circle can pass.


def _circles(results: Sequence[PaperResult]) -> Iterator[str]:
    graph = {result: list(result.uses) for result in results}
    for _ in range(MAX_CIRCLES):
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            graph[circle[0]].remove(circle[1])
            yield f"These results use each other in a circle: {' → '.join(each.label for each in circle)}."


def _unproved(paper: ParsedPaper, result: PaperResult, users: Sequence[PaperResult]) -> Iterator[str]:
    named = f"{paper.place(result)}: {result.label}"
    fault = f"is used by {labels(users)}, and never proved" if users else "is never proved"
    if result.support in (Support.UNPROVED, Support.CONJECTURE):
        yield f"{named} {fault}."
    elif result.support is Support.CITED and users:
        yield f"{named} {fault}: it is cited from the literature."


def _is_idle(paper: ParsedPaper, result: PaperResult, users: Sequence[PaperResult]) -> bool:
    """Whether it is a lemma that no proof cites. One in a proof is a step of that, but not in a solution."""
    parent = result.parent
    if result.block.word != "lemma" or set(users) - {parent}:
        return False
    if parent is None:
        return True
    later = (each for each in paper.links.children[parent] if each.start > result.start)
    return parent.block.kind is BlockKind.QUESTION and any(each.proofs for each in later)


def warnings(paper: ParsedPaper, results: Sequence[PaperResult], *, whole: bool) -> Iterator[str]:
    """The warnings about these results and, with `whole`, about what lies outside them."""
    yield from _circles(results)
    users: dict[PaperResult, list[PaperResult]] = {result: [] for result in results}
    for result in results:
        for used in result.uses:
            users[used].append(result)
    for result in results:
        yield from _unproved(paper, result, users[result])

    source, own = paper.source, [span for each in results for span in each.spans]
    broken = filter(paper.links.is_broken, source.citations.within(*([source.body] if whole else own)))
    yield from dict.fromkeys(f"{source.place(each.span)}: broken reference to {each.key}." for each in broken)
    for label, count in Counter(each.block.label for each in results if each.block.label).items():
        if count > 1:
            yield f"{count} results have the label {label}. A reference to it counts as one to the first."
    idle = [each for each in results if _is_idle(paper, each, users[each])]
    if whole and idle and len(idle) < len(results):
        yield (
            f"No proof cites {labels(idle)}. If one relies on such a lemma, cite it there: "
            "auditors are shown only what a proof cites."
        )
    if cut := [each for each in paper.cut if each in users]:
        yield f"Only {MAX_BYTES:,} bytes of definitions are shown with each of: {labels(cut)}."
