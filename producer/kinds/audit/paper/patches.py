"""A proposed repair as a diff of the user's own files, which keeps their comments and their line ends."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, diff_bytes, unified_diff
from itertools import takewhile
from operator import eq

from models.frozen import Json
from models.store.stored_run import StoredRun
from producer.kinds.audit.paper.layout import SOURCES
from producer.kinds.audit.paper.verdicts import Verdicts
from worker.documents.origins import Origin
from worker.kinds.audit.paper.edits import Change
from worker.kinds.audit.paper.responses import PROGRAM_FOLLOWS
from worker.kinds.audit.paper.state import Repaired

TRANSCRIPT = "transcript.md"  # The text of a PDF, which has no source to change.
CONTEXT = 12  # Characters on each side of a change, by which it is found in a line that holds more.


@dataclass(frozen=True, eq=False)
class Proposal:
    """One attempt at a repair."""

    finding: str
    file: str  # Of its diff, in the run's folder.
    tried: Repaired

    @property
    def sentence(self) -> str:
        if not self.tried.repair.changes:
            return f"No repair of {self.finding} was found."
        verdict = "passed its audit" if self.tried.passed else "did NOT pass its audit"
        return f"The repair of {self.finding} {verdict}. It is in {self.file}."

    @property
    def objections(self) -> list[str]:
        """What stands against it, without the programs of counterexamples."""
        texts = (gap.text.partition(PROGRAM_FOLLOWS)[0].strip() for gap in self.tried.objections)
        return list(dict.fromkeys(texts))

    def fields(self) -> Json:
        return {
            "finding": self.finding,
            "passed": self.tried.passed,
            "diff": self.file if self.tried.repair.changes else None,
            "reason": self.tried.repair.reason,
            "objections": self.objections,
        }


def proposals(verdicts: Verdicts) -> list[Proposal]:
    """The last attempt at each finding."""
    state = verdicts.state
    lanes = {finding: lane for finding, lane in state.params.repair_lanes if lane in state.results}
    return [
        Proposal(finding, f"repair-{finding}.diff", state.repaired(lane)) for finding, lane in lanes.items()
    ]


def _line_edits(lines: Sequence[str], change: Change) -> Iterator[tuple[int, str | None]]:
    """Each line of the paper that the change alters, with the lines in its place. None deletes it."""
    first, old, new = change.lines[0], lines[change.lines[0] - 1 : change.lines[1]], change.new_lines
    becomes = [[line] for line in old]
    for tag, start, end, begin, stop in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "insert":
            at = max(0, start - 1)
            becomes[at] = [*becomes[at], *new[begin:stop]] if start else [*new[begin:stop], *becomes[at]]
        elif tag != "equal":
            becomes[start:end] = [new[at : min(at + 1, stop)] for at in range(begin, begin + end - start)]
            becomes[end - 1] += new[begin + end - start : stop]
    for at, (before, after) in enumerate(zip(old, becomes, strict=True)):
        if after != [before]:
            yield first + at, "\n".join(after) if after else None


def _shared_start(one: bytes, other: bytes) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _rewritten(source: bytes, printed: str, new: str | None, end: bytes) -> bytes:
    """A line of a file in which what is printed is replaced. All else in it stays, where that can be told."""
    old, put = printed.encode(), (new or "").encode().replace(b"\n", end)
    head = _shared_start(old, put)
    tail = _shared_start(old[head:][::-1], put[head:][::-1])
    head, tail = max(0, head - CONTEXT), max(0, tail - CONTEXT)
    for before, after in ((old, put), (old[head : len(old) - tail], put[head : len(put) - tail])):
        if source.count(before) == 1:
            line = source.replace(before, after)
            return line if new is not None or line.strip() else b""
    return b"" if new is None else put + source[len(source.rstrip(b"\r\n")) :]


def _diff(name: str, before: list[bytes], after: list[bytes]) -> bytes:
    old, new = (os.fsencode(f"{side}/{name}") for side in "ab")
    lines = diff_bytes(unified_diff, before, b"".join(after).splitlines(keepends=True), old, new)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
    )


def patch(
    lines: Sequence[str], origins: Sequence[Origin], files: Mapping[str, bytes], changes: Sequence[Change]
) -> bytes:
    """The diff, with paths from the folder that holds all the files."""
    edits = defaultdict(list)
    for change in changes:
        for line, new in _line_edits(lines, change):
            file, number = origins[line - 1]
            edits[file].append((number, lines[line - 1], new))
    root, found = os.path.commonpath([os.path.dirname(name) for name in files]), b""  # noqa: PTH120
    for file, own in edits.items():
        before = files[file].splitlines(keepends=True)
        after, end = [*before, b""], b"\r\n" if b"\r\n" in files[file] else b"\n"
        for number, printed, new in own:
            after[number - 1] = _rewritten(after[number - 1], printed, new, end)
        found += _diff(os.path.relpath(file, root or "."), before, after)
    return found


def diff_of(run: StoredRun, verdicts: Verdicts, proposal: Proposal) -> bytes:
    """The diff, after a line that gives its verdict. With no source, it is one of the transcript."""
    paper, origins = verdicts.state.params.paper, verdicts.origins.lines
    files = {each["file"]: base64.b64decode(each["bytes"]) for each in run.items(SOURCES)}
    if not files:
        files = {TRANSCRIPT: paper.text.encode()}
        origins = tuple((TRANSCRIPT, number) for number in range(1, len(paper.lines) + 1))
    head = f"{proposal.sentence}\nTo apply it, run `patch -p1` on it in the paper's folder.\n\n"
    return head.encode() + patch(paper.lines, origins, files, proposal.tried.repair.changes)
