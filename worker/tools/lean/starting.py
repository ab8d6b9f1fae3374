"""Starts Lean, the checker and the workbench, each in a sandbox of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from models.errors import UserError
from worker.stop import Stop
from worker.tools.lean.module_names import imported, parts
from worker.tools.lean.setup import LeanLimits
from worker.tools.lean.toolchain import Toolchain, find_toolchain, own_project
from worker.tools.lean.verdict import LeanFault, LeanVerdict
from worker.tools.sandbox.bubblewrap import SCRATCH, Program
from worker.tools.sandbox.limits import GB, MB, Limits
from worker.tools.sandbox.runner import Ended, missing, run

CHALLENGE = "Challenge"  # That module is ours, whatever the project has of that name.
COMPILED_PARTS = (".olean", ".olean.server", ".olean.private", ".ir", ".ir.sig")  # A `module` has them all.
# Well below 18 GB: with that, a proof can overflow a reference count up to Lean 4.33.0.
BUGGY_KERNEL_GIGABYTES = 8
MAPPED_GIGABYTES = 56  # Room for Mathlib, whose files Lean maps into its address space.
REPORT_BYTES = 64 * MB  # The workbench writes a report for each command of a file.
THREADS = 2  # Left alone, Lean starts one for each core.
LOG_CHARACTERS = 12_000  # The first errors are the ones to fix, and the log goes into prompts.
_IMPORT_FAILED = re.compile(r"unknown module prefix|object file .* does not exist")

Files = dict[str, bytes]
DEFAULT_LIMITS = LeanLimits()


class Rejected(Exception):
    """A step of a gate that failed, with the verdict that follows."""

    def __init__(self, fault: LeanFault, what: str, ended: Ended | None = None) -> None:
        super().__init__()
        ended = ended or Ended()
        reason = f"{what}: it passed the {ended.limit} limit." if ended.limit else f"{what}."
        log = (ended.stdout + ended.stderr)[:LOG_CHARACTERS].strip()
        self.verdict = LeanVerdict(accepted=False, fault=fault, reason=reason, log=log)

    @classmethod
    def of(cls, verdict: LeanVerdict) -> "Rejected":
        rejected = cls(LeanFault.SOLUTION, "")
        rejected.verdict = verdict
        return rejected


@dataclass(frozen=True)
class Lean:
    """A toolchain that is ready to run on this machine, and the module as which it reads a text."""

    toolchain: Toolchain
    stop: Stop
    limits: LeanLimits = DEFAULT_LIMITS
    module: str = "File"
    given_options: tuple[tuple[str, str], ...] | None = None  # None stands for the package's.
    folders: tuple[Path, ...] = ()  # Of compiled modules. They come before the toolchain's.
    stored: frozenset[str] = frozenset()  # The modules of a `Build`, which need none by Lake.
    beneath: frozenset[str] = frozenset()  # The libraries' modules that those under this one import.

    @classmethod
    def of(cls, project: str | None, stop: Stop, limits: LeanLimits = DEFAULT_LIMITS) -> "Lean":
        """The Lean of a project if this machine has that folder, or else of the machine's own.

        Raises `UserError` if it cannot run here.
        """
        toolchain = find_toolchain(Path(project) if project and Path(project).is_dir() else own_project())
        if reason := missing():
            raise UserError(f"Lean files can run code, so they are compiled only in a sandbox. {reason}")
        return cls(toolchain, stop, limits)

    @property
    def options(self) -> list[tuple[str, str]]:
        """Its `leanOptions`, but for those that only warn: to Lean, each hole is a warning."""
        options = self.toolchain.options if self.given_options is None else self.given_options
        return [each for each in options if {"linter", "warningAsError"}.isdisjoint(each[0].split("."))]

    @property
    def own(self) -> list[str]:
        """The user's modules, as against a library's. For a lone file, those of the root package's build."""
        return sorted({CHALLENGE, *(self.stored - {CHALLENGE} or self.toolchain.own_modules)})

    @property
    def libraries(self) -> tuple[str, ...]:
        """The roots of what may be imported."""
        roots = sorted({parts(name)[0] for name in self.stored - {CHALLENGE, Lean.module}})
        return tuple(dict.fromkeys([*self.toolchain.libraries, *roots]))

    def _limits(self, output: int = 4 * MB) -> Limits:
        memory = self.limits.gigabytes * GB
        space = max(memory + MAPPED_GIGABYTES * GB, 2 * memory)
        return Limits(self.limits.seconds, memory, address_space=space, disk=512 * MB, output=output)

    def _program(self, command: Sequence[str], limits: Limits, *imports_from: str) -> Program:
        prefix, search_path = self.toolchain.prefix, (*self.folders, *self.toolchain.search_path)
        variables = {
            "LEAN_PATH": ":".join([*imports_from, *map(str, search_path)]),
            "LEAN_NUM_THREADS": str(THREADS),
            "LD_LIBRARY_PATH": f"{prefix}/lib/lean:{prefix}/lib",
        }
        return Program(command, limits, [prefix / "lib", *search_path], variables)

    def require_fresh_imports(self, source: str, *, compiled: bool) -> None:
        """Raises `UserError` if a library under `source` is out of date. See `Toolchain.require_fresh`."""
        names = self.beneath.union(imported(source)) - self.stored - {CHALLENGE}
        self.toolchain.require_fresh(sorted(names), compiled=compiled)

    def require_fresh_build(self, source: str, ended: Ended) -> None:
        """Raises `UserError` if the libraries that Lean has just read for `source` are out of date."""
        if ended.product is not None or not _IMPORT_FAILED.search(ended.stdout + ended.stderr):
            self.require_fresh_imports(source, compiled=ended.product is not None)
        elif not self.stored:
            self.toolchain.require_some_build()

    def compile(self, name: str, source: str, built: Files, fault: LeanFault) -> Files:
        """`built` and the new file. The sandbox gets copies, so it cannot change what was built before."""
        product = f"{name}.olean"
        files = built | {f"{name}.lean": source.encode(errors="replace")}
        command = [str(self.toolchain.prefix / "bin/lean"), f"-j{THREADS}", "-o", product, f"{name}.lean"]
        ended = run(self._program(command, self._limits(), SCRATCH), files, self.stop, product)
        self.require_fresh_build(source, ended)
        if ended.product is None:
            raise Rejected(fault, f"{name}.lean does not compile", ended)
        return built | {product: ended.product}

    def checker(self, task: str, files: Files, *products: str) -> Ended:
        """Runs the checker. The working folder is off its search path, so it cannot import what it judges."""
        command = [str(self.toolchain.executable("checker")), task, *self.libraries]
        held = LeanLimits(seconds=self.limits.seconds, gigabytes=BUGGY_KERNEL_GIGABYTES)
        limits = (replace(self, limits=held) if self.toolchain.kernel_bugs else self)._limits()
        return run(self._program(command, limits), files, self.stop, *products)

    def workbench_program(self, *arguments: str) -> Program:
        """The workbench, which may also import what lies in its working folder."""
        command = [str(self.toolchain.executable("workbench")), *arguments]
        return self._program(command, self._limits(REPORT_BYTES), SCRATCH)

    def signed(self, verdict: LeanVerdict) -> LeanVerdict:
        return verdict.model_copy(
            update={"lean_version": self.toolchain.version, "libraries": self.libraries}
        )
