"""Reads an original and its filled copy, as two files or two folders, and puts them to the right gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from models.errors import UserError
from producer.inputs.lake import chosen, read_project, read_separate, read_source
from producer.inputs.lean import defines_goal, project_folder, project_of
from worker.stop import Stop
from worker.tools.lean.file_gate import check_file, check_files
from worker.tools.lean.gate import check
from worker.tools.lean.judging import narrowed
from worker.tools.lean.project_gate import check_project
from worker.tools.lean.setup import LeanLimits, Module, Setup
from worker.tools.lean.sources import normalized
from worker.tools.lean.starting import Lean
from worker.tools.lean.toolchain import is_project
from worker.tools.lean.verdict import FilledFile, FilledProject, GateRequest, LeanFault, LeanVerdict


@dataclass(frozen=True)
class Pair:
    """What `lean-check` is asked."""

    original: Path
    filled: Path
    project: Path | None
    limits: LeanLimits
    only: Sequence[str] = ()
    answers: bool = False
    disproof: bool = False

    def _setup(self) -> Setup:
        return Setup(project=project_of(self.original, self.project), limits=self.limits)

    def _refuse_disproof(self) -> None:
        if self.disproof:
            raise UserError(
                f"Fix the challenge file {self.original}: --disproof needs a `def Goal`, and it has none."
            )

    def _of_files(self, stop: Stop) -> LeanVerdict:
        trusted = normalized(read_source(self.original, "challenge"))
        offered = normalized(read_source(self.filled, "solution"))
        if not trusted.strip():
            raise UserError(f"The challenge {self.original} is empty. Fill it in, or name another file.")
        if defines_goal(trusted, project := project_folder(self.project)):
            if self.only or self.answers:
                raise UserError(f"{self.original} has a `def Goal`. Leave out --only and --answers.")
            goal = GateRequest(
                challenge=trusted,
                solution=offered,
                disproof=self.disproof,
                project=project,
                limits=self.limits,
            )
            return check(goal, stop)
        self._refuse_disproof()
        asked = FilledFile(original=trusted, filled=offered, setup=self._setup(), answers=self.answers)
        _, names = chosen(self.only, [], self.original.parent)
        return narrowed(check_file(asked, stop), [], names)

    def _copy(self, module: Module) -> str:
        """A file that the filled folder lacks counts as empty, so the gate rejects it if it is imported."""
        path = self.filled / module.path
        return normalized(read_source(path)) if path.is_file() else ""

    def _of_folders(self, stop: Stop) -> LeanVerdict:
        self._refuse_disproof()
        folder = self.original.resolve()
        if (is_lake := is_project(folder)) and self.project and self.project.expanduser().resolve() != folder:
            raise UserError(f"{self.original} is a Lake project of its own. Leave out --lean-project.")
        setup = Setup(project=str(folder), limits=self.limits) if is_lake else self._setup()
        modules = read_project(folder) if is_lake else read_separate(folder)
        paths, names = chosen(self.only, modules, folder)
        words, named = [name.rpartition(".")[2] for name in names], set(paths)
        judged = [each for each in modules if each.path in named or any(word in each.raw for word in words)]
        if unknown := [
            name
            for name, word in zip(names, words, strict=True)
            if all(word not in each.raw for each in judged)
        ]:
            raise UserError(
                f"{self.original} has no module, file or declaration `{unknown[0]}`. Correct --only."
            )
        judged = judged or modules
        if lost := next((each.path for each in judged if not (self.filled / each.path).is_file()), None):
            reason = f"The filled folder lacks {lost}."
            verdict = LeanVerdict(accepted=False, fault=LeanFault.SOLUTION, reason=reason, file=lost)
            return Lean.of(setup.project, stop).signed(verdict)
        if is_lake:
            copies = ((each, self._copy(each)) for each in modules)
            filled = {each.name: text for each, text in copies if text != normalized(each.raw)}
            asked = FilledProject(
                filled=filled, judged=tuple(each.name for each in judged), setup=setup, answers=self.answers
            )
            return narrowed(check_project(asked, stop, modules), paths, names)
        texts = {each.path: (normalized(each.raw), self._copy(each)) for each in judged}
        return narrowed(check_files(texts, setup, stop, answers=self.answers), paths, names)

    def verdict(self, stop: Stop) -> LeanVerdict:
        if not self.original.is_dir():
            return self._of_files(stop)
        if not self.filled.is_dir():
            raise UserError(f"{self.original} is a folder, and {self.filled} is none. Name its filled copy.")
        return self._of_folders(stop)
