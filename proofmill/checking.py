"""The Lean gate on its own, which starts no run."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from proofmill.command import Json, Workspace, ask
from proofmill.flags import LeanCheckFlags
from proofmill.inputs import File, text_file


def lean_check(original: File, filled: File, /, **flags: Unpack[LeanCheckFlags]) -> Json:
    """The verdict of `producer lean-check`, with `accepted`. Each side is a file, a folder or Lean text."""
    with TemporaryDirectory(prefix="proofmill-input-") as folder:
        sides = (
            text_file(original, Path(folder, "Original.lean")),
            text_file(filled, Path(folder, "Filled.lean")),
        )
        return ask(Workspace(), "lean-check", *sides, **flags)[0]
