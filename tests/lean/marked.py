"""An original and its filled copy, written as one text."""

import re

from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.verdict import FilledFile


def gate(marked):
    """A line that begins with `-` is the original's alone, and one that begins with `+` the copy's."""
    lean()
    original, filled = (
        re.sub(rf"(?m)^[{other}](?![/-]).*\n?|^[{own}](?![/-])", "", marked) for own, other in ("-+", "+-")
    )
    return check_file(FilledFile(original=original, filled=filled), Stop())
