"""Starts Lean, the checker and the workbench, each in a sandbox of its own."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from models.errors import UserError
from worker.stop import Stop
from worker.tools.lean.toolchain import Toolchain, find_toolchain, own_project
from worker.tools.lean.verdict import LeanFault, LeanVerdict
from worker.tools.sandbox.bubblewrap import SCRATCH, Program
from worker.tools.sandbox.limits import GB, MB, Limits
from worker.tools.sandbox.runner import Ended, missing, run

# Room for a long proof on top of Mathlib, whose files Lean maps into its address space.
# The memory must stay well below 18 GB: with that, a proof can overflow a reference count up to Lean 4.33.0.
LIMITS = Limits(seconds=600, memory=8 * GB, address_space=64 * GB, disk=512 * MB, output=4 * MB)
REPORT_BYTES = 64 * MB  # The workbench writes a report for each command of a file.
THREADS = 2  # Left alone, Lean starts one for each core.
LOG_CHARACTERS = 12_000  # The first errors are the ones to fix, and the log goes into prompts.
_IMPORT_FAILED = re.compile(r"unknown module prefix|object file .* does not exist")

Files = dict[str, bytes]


class Rejected(Exception):
    """A step of a gate that failed, with the verdict that follows."""

    def __init__(self, fault: LeanFault, what: str, ended: Ended | None = None) -> None:
        super().__init__()
        ended = ended or Ended()
        reason = f"{what}: it passed the {ended.limit} limit." if ended.limit else f"{what}."
        log = (ended.stdout + ended.stderr)[:LOG_CHARACTERS].strip()
        self.verdict = LeanVerdict(accepted=False, fault=fault, reason=reason, log=log)


@dataclass(frozen=True)
class Lean:
    """A toolchain that is ready to run on this machine."""

    toolchain: Toolchain
    stop: Stop

    @classmethod
    def of(cls, project: str | None, stop: Stop) -> "Lean":
        """The Lean of a project, or of this machine's own. Raises `UserError` if it cannot run here."""
        toolchain = find_toolchain(Path(project) if project else own_project())
        if reason := missing():
            raise UserError(f"Lean files can run code, so they are compiled only in a sandbox. {reason}")
        return cls(toolchain, stop)

    def _program(self, command: list[str], limits: Limits, *imports_from: str) -> Program:
        prefix, search_path = self.toolchain.prefix, self.toolchain.search_path
        lean_path = ":".join([*imports_from, *map(str, search_path)])
        variables = {
            "LEAN_PATH": lean_path,
            "LEAN_NUM_THREADS": str(THREADS),
            "LD_LIBRARY_PATH": f"{prefix}/lib/lean:{prefix}/lib",
        }
        return Program(command, limits, [prefix / "lib", *search_path], variables)

    def require_fresh_build(self, source: str, ended: Ended) -> None:
        """Raises `UserError` if the libraries that Lean has just read for `source` are out of date."""
        if ended.product is not None or not _IMPORT_FAILED.search(ended.stdout + ended.stderr):
            self.toolchain.require_fresh_build(source, compiled=ended.product is not None)

    def compile(self, name: str, source: str, built: Files, fault: LeanFault) -> Files:
        """`built` and the new file. The sandbox gets copies, so it cannot change what was built before."""
        product = f"{name}.olean"
        files = built | {f"{name}.lean": source.encode(errors="replace")}
        command = [str(self.toolchain.prefix / "bin/lean"), f"-j{THREADS}", "-o", product, f"{name}.lean"]
        ended = run(self._program(command, LIMITS, SCRATCH), files, self.stop, product)
        self.require_fresh_build(source, ended)
        if ended.product is None:
            raise Rejected(fault, f"{name}.lean does not compile", ended)
        return built | {product: ended.product}

    def checker(self, task: str, files: Files) -> Ended:
        """Runs the checker. The working folder is off its search path, so it cannot import what it judges."""
        command = [str(self.toolchain.executable("checker")), task, *self.toolchain.libraries]
        return run(self._program(command, LIMITS), files, self.stop)

    def workbench(self, files: Files, product: str | None = None) -> Ended:
        command = [str(self.toolchain.executable("workbench"))]
        limits = replace(LIMITS, output=REPORT_BYTES)
        return run(self._program(command, limits, SCRATCH), files, self.stop, product)

    def signed(self, verdict: LeanVerdict) -> LeanVerdict:
        signature = {"lean_version": self.toolchain.version, "libraries": self.toolchain.libraries}
        return verdict.model_copy(update=signature)
