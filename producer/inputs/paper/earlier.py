"""The results that a paper has proved by the time that it states another."""

from dataclasses import dataclass
from pathlib import Path

from producer.inputs.documents import read_document
from producer.inputs.origins import Place
from producer.inputs.paper.blocks import BlockKind
from producer.inputs.paper.proofs import wording
from producer.inputs.paper.results import AUDITED, PaperResult
from producer.inputs.paper.structure import ParsedPaper
from producer.inputs.tex.macros import definitions_for
from worker.kinds.audit.standings import Support
from worker.proof.state.soundness import sound


@dataclass(frozen=True)
class EarlierResult:
    label: str
    name: str  # As the paper prints it, such as "Lemma 2.1".
    statement: str  # As written, with its environment.
    macros: tuple[str, ...]  # The definitions that the statement needs.
    place: Place


def _says_the_same(paper: ParsedPaper, result: PaperResult, target: PaperResult) -> bool:
    """Whether it restates the target, in the same words or in others, or one proof serves for both."""
    return (
        (result.restates or result) is (target.restates or target)
        or wording(paper.source, result.block) == wording(paper.source, target.block)
        or not set(result.proofs).isdisjoint(target.proofs)
    )


def earlier_results(path: Path, label: str) -> list[EarlierResult]:
    """In reading order. None is a conjecture or a restatement, and none rests on the result of this label,
    on anything unproved or on a circle. Nor is any a step inside some other result's proof.
    """
    paper = ParsedPaper(read_document(path, "problem", packages=True))
    target = paper.find(label)
    held = {
        each.label
        for each in paper.results
        if each.support in (*AUDITED, Support.CITED) and not _says_the_same(paper, each, target)
    }
    founded = set(sound({each.label: [used.label for used in each.uses] for each in paper.results}, held))
    found = []
    for result in paper.results:
        proved = result.support is Support.PROVED and result.block.kind is BlockKind.CLAIM
        in_scope = result.parent in (None, *target.ancestors) and result not in target.ancestors
        if proved and in_scope and result.start < target.start and result.label in founded:
            statement = result.block.span.of(paper.source.text)
            macros = tuple(definitions_for(statement, paper.source.macros))
            found.append(EarlierResult(result.label, result.name, statement, macros, paper.place(result)))
    return found
