"""The referee's letter: a report that one could sign and send to an editor."""

from producer.kinds.audit.paper.letter.latex import as_latex
from producer.kinds.audit.paper.letter.markdown import as_markdown
from producer.kinds.audit.paper.letter.records import Letter, Point

__all__ = ["Letter", "Point", "as_latex", "as_markdown"]
