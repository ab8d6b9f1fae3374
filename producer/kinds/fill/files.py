"""The filled copy of the user's file, and its diff."""

import difflib
import re
from bisect import bisect_left

from worker.kinds.fill.state import BOM, FillState, Gated
from worker.proof.lean.holes import edited, edits


def filled_copy(state: FillState, gated: Gated) -> str:
    """The file as it was saved, with the kept proofs in it. Each takes the line end of its own line."""
    raw = state.params.raw
    mark = len(raw) - len(raw.removeprefix(BOM))
    # Where each carriage return was taken out, as an offset into the text that Lean saw.
    returns = [match.start() - mark - count for count, match in enumerate(re.finditer("\r\n", raw))]
    changes = []
    for start, stop, text in edits(state.holes, gated.kept):
        start, stop = (offset + mark + bisect_left(returns, offset) for offset in (start, stop))
        end = raw.find("\n", start) if "\n" in raw[start:] else raw.rfind("\n")
        changes.append((start, stop, text.replace("\n", "\r\n") if raw[end - 1 : end] == "\r" else text))
    return edited(raw, changes)


def diff(name: str, before: str, after: str) -> str:
    """The changes, in the unified form that `patch -p1` and `git apply` read."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    tab = "\t" * (" " in name)  # Tells `patch` where the name ends.
    lines = difflib.unified_diff(old, new, f"a/{name}{tab}", f"b/{name}{tab}")
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
