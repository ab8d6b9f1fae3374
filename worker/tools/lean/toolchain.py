"""Finds Lean and the libraries of a Lake project, and builds our Lean programs once for each toolchain."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from models.config.settings import PREFIX, cache_folder, environment
from models.errors import UserError
from models.folder_lock import locked
from models.resources import LEAN
from worker.tools.lean.kernel import may_have_kernel_bugs
from worker.tools.lean.module_names import modules_in

PROJECT_VARIABLE = f"{PREFIX}LEAN_PROJECT"
CORE_LIBRARIES = ("Init", "Std", "Lean")
COMMAND_SECONDS = 900  # Long enough for elan to fetch a toolchain.
HEADER_BYTES = 128  # A compiled file names the commit of the Lean that wrote it within these.
NEEDS_BUILD = 3  # Lake's exit code under `--no-build`.


@dataclass(frozen=True)
class Toolchain:
    prefix: Path
    version: str
    commit: str
    search_path: tuple[Path, ...]  # Compiled libraries: Lean's own, the project's, and what that requires.
    source_path: tuple[Path, ...]  # The folders of their sources.
    project: Path | None = None

    @property
    def kernel_bugs(self) -> bool:
        return may_have_kernel_bugs(self.version)

    @property
    def libraries(self) -> tuple[str, ...]:
        """Lean's own, and those that are built by now."""
        folders = filter(Path.is_dir, self.search_path[1:])
        roots = {entry.name.partition(".")[0] for folder in folders for entry in folder.iterdir()}
        return (*CORE_LIBRARIES, *sorted(roots))

    @property
    def own_build(self) -> Path | None:
        """The folder of the root package's compiled modules."""
        folder = (self.project / ".lake/build/lib/lean").resolve() if self.project else None
        return folder if folder in self.search_path else None

    @property
    def own_modules(self) -> list[str]:
        return modules_in(folder, ".olean") if (folder := self.own_build) else []

    def require_some_build(self) -> None:
        if self.project and self.libraries == CORE_LIBRARIES:
            raise UserError(f"The Lake project {self.project} has not been built. Run `lake build` there.")

    def _set_up(self, modules: Sequence[str]) -> subprocess.CompletedProcess[str]:
        """What Lake says of a file that imports these modules. It compares hashes, and builds nothing."""
        with tempfile.NamedTemporaryFile(suffix=".lean") as file:
            file.write("".join(f"import {name}\n" for name in modules).encode(errors="replace"))
            file.flush()
            arguments = ("setup-file", file.name, "--no-build", "--no-cache", "--quiet", "--log-level=error")
            return _run(self.prefix / "bin" / "lake", *arguments, folder=self.project)

    def is_fresh(self, modules: Sequence[str]) -> bool:
        return self._set_up(modules).returncode == 0

    def require_fresh(self, modules: Sequence[str], *, compiled: bool) -> bool:
        """Raises `UserError` if Lake finds one of these modules, or one under them, to be out of date.

        Lake also fails on a module with no source. Unless what imports it has compiled, Lean's own message
        says that better, and the result is False.
        """
        if self.project is None or not modules:
            return True
        ended = self._set_up(modules)
        if ended.returncode == NEEDS_BUILD or (ended.returncode and compiled):
            raise UserError(
                f"The build of {self.project} is not of its present sources, so nothing was checked. "
                f"Run `lake build` there. Lake said: {ended.stderr.strip()}"
            )
        return ended.returncode == 0

    @cached_property
    def options(self) -> tuple[tuple[str, str], ...]:
        """The `leanOptions` of the project's package."""
        if self.project is None:
            return ()
        said = _ask(self.prefix / "bin" / "lake", "setup-file", os.devnull, "--no-build", folder=self.project)
        options = json.loads(said.rpartition("\n")[2])["options"]
        return tuple((name, option_text(value)) for name, value in options.items())

    def executable(self, name: str) -> Path:
        """The checker or the workbench in the user's cache folder, built first if it is not there."""
        root = name.capitalize()
        paths = [LEAN / "lakefile.toml", LEAN / f"{root}.lean", *sorted((LEAN / root).glob("*.lean"))]
        sources = {path.relative_to(LEAN): path.read_bytes() for path in paths}
        digest = hashlib.sha256(b"".join([bytes(self.prefix), self.commit.encode(), *sources.values()]))
        folder = cache_folder()
        executable = folder / f"{name}-{self.version}-{digest.hexdigest()[:16]}"
        try:
            if not executable.exists():
                _build(self, name, sources, executable)
        except OSError as error:
            raise UserError(
                f"Cannot keep the Lean {name} in {folder}: {error.strerror}. "
                "Set XDG_CACHE_HOME to a writable folder."
            ) from None
        return executable


def option_text(value: object) -> str:
    """An option's value as `lean -D` takes it."""
    return value if isinstance(value, str) else json.dumps(value)


def _run(program: Path, *arguments: str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a program outside the sandbox, so it may run only code that the user or we wrote."""
    try:
        return subprocess.run(
            [program, *arguments],
            cwd=folder,
            # conda-forge's Lean expects the C compiler that lies beside it.
            env=os.environ | {"PATH": f"{program.parent}:{os.environ.get('PATH', os.defpath)}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"`{program.name}` did not run: {error}. Reinstall Lean.") from None


def _ask(program: Path, *arguments: str, folder: Path | None = None) -> str:
    """What a program prints."""
    if (ended := _run(program, *arguments, folder=folder)).returncode:
        name = " ".join([program.name, *arguments])
        raise UserError(f"`{name}` failed; fix that first. It said: {ended.stderr}{ended.stdout}".strip())
    return ended.stdout.strip()


def _project_paths(prefix: Path, commit: str, project: Path) -> tuple[list[Path], list[Path]]:
    """The folders of the compiled modules and of the sources, for the project and all that it requires."""
    said = _ask(prefix / "bin" / "lake", "env", "printenv", "LEAN_PATH", "LEAN_SRC_PATH", folder=project)
    compiled, sources = (
        [(project / folder).resolve() for folder in line.split(":") if folder]
        for line in said.split("\n")[-2:]
    )
    compiled = [folder for folder in compiled if folder != prefix / "lib" / "lean"]
    for sample in filter(None, (next(folder.rglob("*.olean"), None) for folder in compiled)):
        with sample.open("rb") as file:
            if commit.encode() not in file.read(HEADER_BYTES):
                raise UserError(f"{sample} was built by another Lean. Run `lake build` in {project}.")
    return compiled, sources


def is_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("lakefile.toml", "lakefile.lean"))


def own_project() -> Path | None:
    folder = environment().get(PROJECT_VARIABLE)
    return Path(folder).expanduser().resolve() if folder else None


def lean_on_path() -> Path:
    if found := shutil.which("lean"):
        return Path(found).absolute()
    raise UserError("Lean is not on the PATH. Install it with elan, or as conda-forge's lean4.")


@cache
def find_toolchain(project: Path | None) -> Toolchain:
    """A project's toolchain. The `lean` on the path may be elan's shim, which picks one by its folder."""
    lean = lean_on_path()
    if project and not is_project(project):
        raise UserError(f"{project} is not a Lake project. Name the folder that holds the lakefile.")
    prefix = Path(_ask(lean, "--print-prefix", folder=project)).resolve()
    version, commit = (_ask(prefix / "bin" / "lean", flag) for flag in ("--short-version", "--githash"))
    compiled, sources = _project_paths(prefix, commit, project) if project else ([], [])
    return Toolchain(
        prefix,
        version,
        commit,
        (prefix / "lib" / "lean", *compiled),
        (prefix / "src" / "lean", *sources),
        project,
    )


def translate_lakefile(project: Path, toml: Path) -> None:
    """Writes the settings of a project's `lakefile.lean` as TOML."""
    lake = find_toolchain(project.resolve()).prefix / "bin" / "lake"
    _ask(lake, "translate-config", "toml", str(toml), folder=project)


def _build(toolchain: Toolchain, name: str, sources: dict[Path, bytes], executable: Path) -> None:
    """Builds an executable in one thread of one process. The others wait, and none sees half a file."""
    folder = executable.parent
    with locked(folder):
        if executable.exists():
            return
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for path, source in sources.items():
                Path(scratch, path).parent.mkdir(exist_ok=True)
                Path(scratch, path).write_bytes(source)
            _ask(toolchain.prefix / "bin" / "lake", "build", name, folder=Path(scratch))
            Path(scratch, ".lake/build/bin", name).replace(executable)
