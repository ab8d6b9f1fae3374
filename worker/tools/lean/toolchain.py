"""Finds Lean and the libraries of a Lake project, and builds our Lean programs once for each toolchain."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from models.config.settings import PREFIX, cache_folder, environment
from models.errors import UserError
from models.folder_lock import locked
from models.resources import LEAN
from worker.tools.lean.kernel import may_have_kernel_bugs

PROJECT_VARIABLE = f"{PREFIX}LEAN_PROJECT"
CORE_LIBRARIES = ("Init", "Std", "Lean")
COMMAND_SECONDS = 900  # Long enough for elan to fetch a toolchain.
HEADER_BYTES = 128  # A compiled file names the commit of the Lean that wrote it within these.
NEEDS_BUILD = 3  # Lake's exit code under `--no-build`.

# That module is ours, whatever the project has of that name.
_CHALLENGE_IMPORT = re.compile(r"\bimport\s+Challenge(?![\w.'])")


@dataclass(frozen=True)
class Toolchain:
    prefix: Path
    version: str
    commit: str
    search_path: tuple[Path, ...]  # Compiled libraries: Lean's own, the project's, and what that requires.
    libraries: tuple[str, ...]
    project: Path | None = None

    @property
    def kernel_bugs(self) -> bool:
        return may_have_kernel_bugs(self.version)

    def require_fresh_build(self, source: str, *, compiled: bool) -> None:
        """Raises `UserError` if Lake finds a module under the imports of `source` to be out of date.

        Lake reads only the header, and compares hashes. It also fails on a bad header, or a module with no
        source; if the file did not compile, Lean's own message says that better.
        """
        if self.project is None:
            return
        with tempfile.NamedTemporaryFile(suffix=".lean") as file:
            file.write(_CHALLENGE_IMPORT.sub("", source).encode(errors="replace"))
            file.flush()
            arguments = ("setup-file", file.name, "--no-build", "--no-cache", "--quiet", "--log-level=error")
            ended = _run(self.prefix / "bin" / "lake", *arguments, folder=self.project)
        if ended.returncode == NEEDS_BUILD or (ended.returncode and compiled):
            raise UserError(
                f"The build of {self.project} is not of its present sources, so nothing was checked. "
                f"Run `lake build` there. Lake said: {ended.stderr.strip()}"
            )

    @cached_property
    def options(self) -> list[tuple[str, str]]:
        """The project's `leanOptions`, but for those that only warn: to Lean, each hole is a warning."""
        if self.project is None:
            return []
        said = _ask(self.prefix / "bin" / "lake", "setup-file", os.devnull, "--no-build", folder=self.project)
        return [
            (name, value if isinstance(value, str) else json.dumps(value))
            for name, value in json.loads(said.rpartition("\n")[2])["options"].items()
            if not {"linter", "warningAsError"}.intersection(name.split("."))
        ]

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


def _project_path(prefix: Path, commit: str, project: Path) -> tuple[Path, ...]:
    listed = _ask(prefix / "bin" / "lake", "env", "printenv", "LEAN_PATH", folder=project).split(":")
    folders = [(project / folder).resolve() for folder in listed if folder]
    samples = {
        folder: sample
        for folder in folders
        if folder != prefix / "lib" / "lean" and (sample := next(folder.rglob("*.olean"), None))
    }
    if not samples:
        raise UserError(f"The Lake project {project} has not been built. Run `lake build` there.")
    for sample in samples.values():
        with sample.open("rb") as file:
            if commit.encode() not in file.read(HEADER_BYTES):
                raise UserError(f"{sample} was built by another Lean. Run `lake build` in {project}.")
    return tuple(samples)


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
    folders = _project_path(prefix, commit, project) if project else ()
    roots = {entry.name.partition(".")[0] for folder in folders for entry in folder.iterdir()}
    libraries = (*CORE_LIBRARIES, *sorted(roots))
    return Toolchain(prefix, version, commit, (prefix / "lib" / "lean", *folders), libraries, project)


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
