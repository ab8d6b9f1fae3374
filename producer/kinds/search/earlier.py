"""What `--assume-earlier` takes from a paper."""

import re
from pathlib import Path

from models.errors import UserError
from models.naming import distinct
from producer.inputs.documents import read_document
from producer.inputs.paper.earlier import earlier_results
from worker.documents.tex.expanding import expand
from worker.documents.tex.labels import LABEL
from worker.documents.tex.macros import split_macros
from worker.kinds.search.assumptions import Assumption

_FRAME = re.compile(rf"\A\s*\\begin\{{[^{{}}]*\}}(?:\s*{LABEL.pattern})?|\\end\{{[^{{}}]*\}}\s*\Z")


def _bare(statement: str) -> str:
    return (_FRAME.sub("", statement) if statement.lstrip().startswith(r"\begin") else statement).strip()


def assumptions_of(paper: Path, label: str | None) -> tuple[Assumption, ...]:
    """The earlier results, without environments and with macros put in, to be shown apart from the paper."""
    if label is None:
        raise UserError("--assume-earlier needs to know what comes earlier. Name the theorem with --label.")
    document = read_document(paper, "problem", packages=True)
    results, macros = earlier_results(document, label), split_macros(document.text)[0]
    names = distinct(each.name for each in results)
    return tuple(
        Assumption(label=each.label or name, name=name, statement=expand(_bare(text), macros))
        for (each, text), name in zip(results.items(), names, strict=True)
    )
