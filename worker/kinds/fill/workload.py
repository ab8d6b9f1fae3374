"""A fill's files as Lean has read them: their holes, and what does not compile."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from worker.kinds.fill.params import FillParams, Layout
from worker.proof.lean.holes import Hole, HoleKind, Holes, edited, edits
from worker.proof.lean.records import Proof
from worker.tools.lean.reports import Fault, Survey
from worker.tools.lean.setup import LeanFile, Setup
from worker.tools.lean.sources import blanked, for_lean
from worker.tools.lean.verdict import FilledFile, FilledProject

MAX_HOLES = 10_000

Place = tuple[str, int]  # A file's name, and the line on which a command begins.


@dataclass(frozen=True)
class Broken:
    """A declaration that does not compile or is blocked, or a whole file that Lean cannot read."""

    file: str
    message: str
    line: int | None = None
    fault: Fault | None = None
    text: str = ""

    @property
    def label(self) -> str:
        name = f", `{self.fault.name}`" if self.fault and self.fault.name else ""
        return self.file + (f":{self.line}" if self.line else "") + name


class Workload:
    def __init__(self, params: FillParams) -> None:
        self.params = params
        self.surveys = params.surveys or {}
        self.groups: dict[int, list[int]] = {}  # The positions of each one's files.
        self.holes_of: list[list[Hole]] = []  # By file.
        self.sources = [
            blanked(for_lean(each.raw), ((it.start, it.stop) for it in self.survey(at).faults))
            for at, each in enumerate(params.files)
        ]
        holes = Holes()
        for at, file in enumerate(params.files):
            if file.group not in self.groups:
                holes.start_afresh()
            self.groups.setdefault(file.group, []).append(at)
            path = file.name * (params.layout is not Layout.FILE)
            self.holes_of.append(holes.add(self.sources[at], self.survey(at).commands, at, path))
        self.all_holes = holes.all  # By number.

    def survey(self, file: int) -> Survey:
        return self.surveys.get(self.params.files[file].name, Survey())

    def group(self, hole: Hole) -> int:
        return self.params.files[hole.file].group

    def place(self, hole: Hole) -> Place:
        return self.params.files[hole.file].name, hole.command_line

    def in_group(self, group: int) -> Iterator[Hole]:
        return (hole for file in self.groups[group] for hole in self.holes_of[file])

    @cached_property
    def siblings(self) -> dict[Place, list[Hole]]:
        """The holes of each command."""
        found: dict[Place, list[Hole]] = {}
        for hole in self.all_holes:
            found.setdefault(self.place(hole), []).append(hole)
        return found

    @staticmethod
    def is_named(hole: Hole, name: str) -> bool:
        return f".{hole.name}".endswith(f".{name}")

    @cached_property
    def holes(self) -> list[Hole]:
        """Those that the user asked for, with the answers that they speak of."""
        files, only = self.params.files, self.params.only
        asked = [
            hole
            for hole in self.all_holes
            if files[hole.file].whole or any(self.is_named(hole, name) for name in only)
        ]
        numbers = {number for hole in asked for number in hole.with_blanks}
        return [hole for hole in self.all_holes if hole.number in numbers]

    def asks_answer(self, hole: Hole) -> bool:
        return self.params.answers and bool(hole.blanks)

    def is_for_model(self, hole: Hole) -> bool:
        return hole.kind is HoleKind.PROOF or self.asks_answer(hole)

    def is_for_automation(self, hole: Hole) -> bool:
        return hole.kind in (HoleKind.PROOF, HoleKind.OVER_DEFINITION) and not self.asks_answer(hole)

    @cached_property
    def broken(self) -> list[Broken]:
        texts, found = {each.name: each.raw for each in self.params.files}, list[Broken]()
        for name, survey in self.surveys.items():
            source = for_lean(texts.get(name, "")) if survey.faults else ""
            found += [Broken(name, survey.complaint)] if survey.complaint else []
            for fault in survey.faults:
                line = source.count("\n", 0, fault.start) + 1 if source else None
                found.append(Broken(name, fault.message, line, fault, source[fault.start : fault.stop]))
        return found

    @property
    def fault(self) -> str | None:
        """Why no work can begin."""
        params = self.params
        if len(self.all_holes) > MAX_HOLES:
            return f"{params.name} has more than {MAX_HOLES:,} holes. Choose some of its files with --only."
        if not self.holes and self.broken:
            return f"Fix {self.broken[0].label} first. {self.broken[0].message}"
        for name in params.only:
            known = (hole for hole in self.all_holes if self.is_named(hole, name))
            if next(known, None) is None:
                return f"--only {name} is no module or file of {params.name}, and no declaration with a hole."
        return None

    @cached_property
    def setup(self) -> Setup:
        params = self.params
        cuts = {
            params.modules[path]: tuple((each.start, each.stop) for each in survey.faults)
            for path, survey in self.surveys.items()
            if survey.faults and path in params.modules
        }
        return Setup(project=params.project, limits=params.limits, cuts=cuts)

    def lean_file(self, file: int) -> LeanFile:
        module = self.params.files[file].module
        return LeanFile(module=module, source="" if module else self.sources[file])

    def gate_request(self, group: int, proofs: Mapping[int, Proof]) -> FilledFile | FilledProject:
        params = self.params
        files = [at for at in self.groups[group] if not self.survey(at).complaint]
        filled = {at: edited(self.sources[at], edits(self.holes_of[at], proofs)) for at in files}
        names = {at: params.files[at].module or "" for at in files}
        if params.layout is Layout.PROJECT:
            return FilledProject(
                filled={names[at]: text for at, text in filled.items() if text != self.sources[at]},
                judged=tuple(names.values()),
                setup=self.setup,
                answers=params.answers,
            )
        (at,) = files
        return FilledFile(
            original=self.sources[at],
            filled=filled[at],
            setup=self.setup,
            answers=params.answers,
            module=names[at] or None,
        )
