"""One theorem of a paper, with what is needed to read it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from models.errors import UserError
from models.reachable import reachable
from models.naming import listed
from producer.inputs.notation import defines
from producer.inputs.tex.labels import LABEL
from producer.inputs.tex.macros import definitions_for, split_macros

_EDGE = re.compile(r"\\(begin|end)\s*\{([^{}]*)\}")
_REFERENCE = re.compile(r"\\(?:eq|auto|[cC])?ref\*?\s*\{([^{}]*)\}")
_DECLARED = re.compile(
    r"\\(?:newtheorem\*?|declaretheorem(?:\[[^][]*\])?)\s*\{([^{}]*)\}(?:\[[^][]*\])?(?:\{([^{}]*)\})?"
)
# Environments that fix meaning. A theorem may lean on one without citing it, so all are kept.
_SETTING = re.compile(r"d[eé]f|dfn|notation|assum|convention|hypothes|setting|setup|定义", re.IGNORECASE)
# Document classes declare these themselves.
_CLAIMS = ("theorem", "lemma", "proposition", "corollary", "conjecture", "claim", "problem", "question")
_ASIDES = ("proof", "remark", "example", "abstract", "figure", "thebibliography")
_DISPLAYS = ("equation", "align", "gather", "multline")
_DISPLAY_STARTS = ("\\[", "$$", "\\begin")
_SECTION = re.compile(r"\\(?:(?:sub)*section|chapter|appendix|bibliography)\b")


@dataclass(frozen=True, eq=False)
class _Stretch:
    """An environment that is not inside another, or, with no name, the prose between two."""

    name: str
    text: str


def _blocks(body: str, names: set[str]) -> Iterator[_Stretch]:
    """The body cut at these environments. Others count as prose, so a theorem in a box is still found."""
    start, depth, name = 0, 0, ""
    for edge in _EDGE.finditer(body):
        opens = edge[1] == "begin"
        if depth == 0 and opens and edge[2].rstrip("*") in names:
            yield _Stretch("", body[start : edge.start()])
            start, depth, name = edge.start(), 1, edge[2]
        elif depth and edge[2] == name:
            depth += 1 if opens else -1
            if depth == 0:
                yield _Stretch(name.rstrip("*"), body[start : edge.end()])
                start = edge.end()
    yield _Stretch("", body[start:])


def _cited(text: str) -> list[str]:
    return [label.strip() for labels in _REFERENCE.findall(text) for label in labels.split(",")]


def _definitions_after(following: Sequence[_Stretch], settings: Collection[_Stretch]) -> str:
    """The paragraphs that directly follow a statement, for as long as they go on defining its words."""
    run = takewhile(lambda block: not block.name or block.name in _DISPLAYS or block in settings, following)
    prose = _SECTION.split("".join("\n\n" if block in settings else block.text for block in run))[0]
    paragraphs = filter(None, map(str.strip, re.split(r"\n\s*\n", prose)))
    return "\n\n".join(takewhile(lambda each: defines(each) or each.startswith(_DISPLAY_STARTS), paragraphs))


def _unknown(label: str, known: list[str], source: str) -> UserError:
    if not known:
        return UserError(f"{source} has no labelled theorem. Put \\label{{{label}}} in one, or drop --label.")
    return UserError(f"{source} has no theorem labelled {label!r}. Use one of: {listed(known)}.")


def pick_theorem(document: str, label: str, source: str) -> str:
    """The theorem, after its macros, all definitions, what these cite, and the prose that leads up to it.

    Definitions in the prose right after it come last. The earlier prose stays because standing
    hypotheses ("throughout, A is invertible") live there.
    """
    macros, text = split_macros(document)
    titles = dict.fromkeys(("definition", "notation", "assumption", *_CLAIMS), "")
    titles |= {name.rstrip("*"): title for name, title in _DECLARED.findall(text)}
    body = text.split(r"\begin{document}", 1)[-1].split(r"\end{document}", 1)[0]
    blocks = list(_blocks(body, {*titles, *_ASIDES, *_DISPLAYS}))
    settings = {block for block in blocks if _SETTING.search(f"{block.name} {titles.get(block.name, '')}")}
    labels = {block: [name.strip() for name in LABEL.findall(block.text)] for block in blocks}
    claims = [block for block in blocks if block.name in titles and block not in settings and labels[block]]

    matches = [block for block in claims if label in labels[block]]
    if not matches:
        raise _unknown(label, [labels[block][0] for block in claims], source)
    if len(matches) > 1:
        raise UserError(f"{source} has {len(matches)} theorems labelled {label!r}. Give each its own label.")
    theorem = matches[0]

    homes = {name: block for block in blocks if block.name not in ("", "proof") for name in labels[block]}
    after = _definitions_after(blocks[blocks.index(theorem) + 1 :], settings)
    seeds = _cited(after) + [name for block in (theorem, *settings) for name in _cited(block.text)]
    cites = {block: _cited(block.text) for block in blocks}
    names = reachable(seeds, lambda name: cites.pop(homes[name], ()) if name in homes else ())
    kept = settings | {homes[name] for name in names if name in homes}
    kept |= {block for block in blocks[: blocks.index(theorem)] if block.name not in (*titles, *_ASIDES)}

    parts = (block.text.strip() for block in blocks if block in kept and block is not theorem)
    context = "\n\n".join(part for part in parts if part)
    sections = {
        "Macros": "\n".join(definitions_for(context + theorem.text + after, macros)),
        "Context from the paper, for notation and hypotheses only": context,
        "The statement to settle": theorem.text,
        "Definitions that follow it in the paper": after,
    }
    return "\n".join(f"% {heading}\n{content}\n" for heading, content in sections.items() if content)
