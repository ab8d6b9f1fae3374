"""The filled copies of the user's files, and their diff."""

import difflib
import re
from bisect import bisect_left
from collections.abc import Mapping

from worker.kinds.fill.state import FillState
from worker.proof.lean.holes import edited, edits
from worker.tools.lean.sources import BOM


def filled_copy(state: FillState, file: int = 0) -> str:
    """A file as it was saved, with the kept proofs in it. Each takes the line end of its own line."""
    raw = state.work.params.files[file].raw
    mark = len(raw) - len(raw.removeprefix(BOM))
    # Where each carriage return was taken out, as an offset into the text that Lean saw.
    returns = [match.start() - mark - count for count, match in enumerate(re.finditer("\r\n", raw))]
    changes = []
    for start, stop, text in edits(state.work.holes_of[file], state.kept):
        start, stop = (offset + mark + bisect_left(returns, offset) for offset in (start, stop))
        end = found if (found := raw.find("\n", start)) >= 0 else raw.rfind("\n")
        changes.append((start, stop, text.replace("\n", "\r\n") if raw[end - 1 : end] == "\r" else text))
    return edited(raw, changes)


def filled_copies(state: FillState) -> dict[str, str]:
    """By name."""
    return {each.name: filled_copy(state, at) for at, each in enumerate(state.work.params.files)}


def whole_diff(state: FillState, copies: Mapping[str, str]) -> str:
    changed = (each for each in state.work.params.files if each.raw != copies[each.name])
    return "".join(diff(each.name, each.raw, copies[each.name]) for each in changed)


def diff(name: str, before: str, after: str) -> str:
    """The changes, in the unified form that `patch -p1` and `git apply` read."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    tab = "\t" * (" " in name)  # Tells `patch` where the name ends.
    lines = difflib.unified_diff(old, new, f"a/{name}{tab}", f"b/{name}{tab}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
