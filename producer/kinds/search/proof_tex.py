"""A text that passed, in amsthm environments that can be pasted into a paper."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from worker.documents.tex.macros import Macro
from worker.proof.markdown import fenced, paragraphs
from worker.proof.printing.latex import Converter, environment
from worker.proof.printing.markdown import Masked
from worker.proof.state.bank import argument_of
from worker.proof.state.records import Asks, Candidate, Claim, Lemma, OutsideResult

MAIN = "thm:main"
_TITLE = re.compile(r"\A\s*# +(.+)\n")
_OWN_LAYOUT = re.compile(r"\\begin\{(?!itemize|enumerate)|^#+ ", re.MULTILINE)


def _labels(lemmas: Sequence[Lemma]) -> dict[str, str]:
    """The lemmas' LaTeX labels, by each name that can mean only one lemma."""
    uses = Counter(name for lemma in lemmas for name in (lemma.id, lemma.alias))
    aliases = {each.alias: f"lem:{each.id}" for each in lemmas if each.alias and uses[each.alias] == 1}
    return aliases | {lemma.id: f"lem:{lemma.id}" for lemma in lemmas}


def _as_it_is(tex: Converter, problem: str, following: str = "Solution") -> str:
    return f"\\section*{{Problem}}\n\n{tex.blocks(problem)}\\section*{{{following}}}"


def _statement(tex: Converter, problem: str, name: str) -> tuple[str, str]:
    """The problem, and the words that refer to it. One with its own sections or theorems stays as it is."""
    title, body = "".join(_TITLE.findall(problem)), _TITLE.sub("", problem)
    if not body.strip() or _OWN_LAYOUT.search(Masked.of(body).text):
        return _as_it_is(tex, problem), "the statement"
    return environment(name, tex.blocks(body), tex.line(title), MAIN), rf"{name.title()}~\ref{{{MAIN}}}"


def _outside(tex: Converter, result: OutsideResult, number: int) -> str:
    name = "fact" if result.source.confirmed else "assumption"
    source = result.citation and f"(Source, by the author's word: {result.citation})"
    body = tex.blocks(paragraphs(result.statement, source))
    return environment(name, body, tex.line(result.name), f"{name}:{number}")


def _lemmas(tex: Converter, lemmas: Sequence[Lemma]) -> Iterator[str]:
    given: set[str] = set()
    for lemma in lemmas:
        yield from (tex.blocks(passage) for passage in lemma.setting if passage not in given)
        given.update(lemma.setting)
        title = lemma.title or ("" if lemma.alias in tex.labels else lemma.alias)
        yield environment("lemma", tex.blocks(lemma.statement), tex.line(title), f"lem:{lemma.id}")
        yield environment("proof", tex.blocks(lemma.proof))


def _computations(tex: Converter, text: Candidate) -> Iterator[str]:
    for number, each in enumerate(text.computations, 1):
        output = each.run.output if each.run else ""
        listing = paragraphs(fenced(each.program), output and f"Its output:\n\n{fenced(output)}")
        body = tex.blocks(each.establishes) + tex.blocks(listing)
        yield environment("computation", body, tex.line(each.name), f"comp:{number}")


def environments(
    problem: str, text: Candidate, outside: Sequence[OutsideResult], macros: Mapping[str, Macro]
) -> Iterator[str]:
    """The problem and the text in LaTeX. `outside` are its outside results as the final audit left them."""
    name = "conjecture" if text.claim is Claim.DISPROOF else "theorem"
    statement, reference = _statement(Converter(macros), problem, name)
    heading = f"{text.claim.capitalize()} of {reference}"
    if text.claim is Claim.PARTIAL:  # The problem stays open, so it is no theorem.
        statement, heading = _as_it_is(Converter(macros), problem, "Partial result"), "What is proved"
    elif text.asks in (Asks.WHETHER, Asks.WHAT):  # A question is no theorem.
        statement, heading = _as_it_is(Converter(macros), problem), "Solution"
    yield statement
    if (argument := argument_of(text)) is None:
        yield environment("proof", Converter(macros).blocks(text.text), heading)
        return
    tex = Converter(macros, _labels(text.lemmas))
    yield from (_outside(tex, result, number) for number, result in enumerate(outside, 1))
    yield from _lemmas(tex, text.lemmas)
    yield from _computations(tex, text)
    closing = tex.blocks(argument)  # That of a partial result only names the lemma that it consists of.
    yield closing if text.claim is Claim.PARTIAL else environment("proof", closing, heading)
