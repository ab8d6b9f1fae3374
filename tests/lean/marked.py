"""An original and its filled copy, written as one text."""

import re

from tests.verify.needs import lean
from worker.stop import Stop
from worker.tools.lean.file_gate import check_file
from worker.tools.lean.project_gate import check_project
from worker.tools.lean.setup import Module, Setup
from worker.tools.lean.verdict import FilledFile, FilledProject


def sides(marked):
    """A line that begins with `-` is the original's alone, and one that begins with `+` the copy's."""
    return [
        re.sub(rf"(?m)^[{other}](?![/-]).*\n?|^[{own}](?![/-])", "", marked) for own, other in ("-+", "+-")
    ]


def gate(marked, **more):
    lean()
    original, filled = sides(marked)
    return check_file(FilledFile(original=original, filled=filled, **more), Stop())


def modules_of(marked, options=()):
    return [
        Module(name=f"P.{name}", path=f"P/{name}.lean", raw=sides(text)[0], options=options)
        for name, text in marked.items()
    ]


def project_gate(marked, judged=None, answers=False):
    """The verdict on the modules `P.NAME`, whose texts are given by NAME."""
    lean()
    texts = {f"P.{name}": sides(text) for name, text in marked.items()}
    asked = FilledProject(
        filled={name: filled for name, (original, filled) in texts.items() if filled != original},
        judged=tuple(f"P.{name}" for name in judged or marked),
        setup=Setup(),
        answers=answers,
    )
    return check_project(asked, Stop(), modules_of(marked))
