"""Compiles challenge and solution, each in its own sandbox, and has the checker judge them in a third."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from models.errors import UserError
from worker.stop import Stop
from worker.tools.lean.toolchain import Toolchain, checker, find_toolchain, own_project
from worker.tools.lean.verdict import LeanFault, LeanVerdict, Submission
from worker.tools.sandbox.bubblewrap import SCRATCH, Program
from worker.tools.sandbox.limits import GB, MB, Limits
from worker.tools.sandbox.runner import Ended, missing, run

# Room for a long proof on top of Mathlib, whose files Lean maps into its address space.
LIMITS = Limits(seconds=600, memory=8 * GB, address_space=64 * GB, disk=512 * MB, output=4 * MB)
THREADS = 2  # Left alone, Lean starts one for each core.
LOG_CHARACTERS = 12_000  # The first errors are the ones to mend, and the log goes into prompts.


class _Rejected(Exception):
    def __init__(self, fault: LeanFault, what: str, ended: Ended) -> None:
        super().__init__()
        reason = f"{what}: it passed the {ended.limit} limit." if ended.limit else f"{what}."
        log = (ended.stdout + ended.stderr)[:LOG_CHARACTERS].strip()
        self.verdict = LeanVerdict(accepted=False, fault=fault, reason=reason, log=log)


@dataclass(frozen=True)
class _Gate:
    toolchain: Toolchain
    stop: Stop

    def program(self, command: list[str], *imports_from: str) -> Program:
        prefix, search_path = self.toolchain.prefix, self.toolchain.search_path
        lean_path = ":".join([*imports_from, *map(str, search_path)])
        variables = {"LEAN_PATH": lean_path, "LEAN_NUM_THREADS": str(THREADS)}
        return Program(command, LIMITS, [prefix / "lib", *search_path], variables)

    def compile(self, name: str, source: str, built: dict[str, bytes], fault: LeanFault) -> dict[str, bytes]:
        """`built` and the new file. The sandbox gets copies, so it cannot change what was built before."""
        product = f"{name}.olean"
        files = built | {f"{name}.lean": source.encode(errors="replace")}
        command = [str(self.toolchain.prefix / "bin/lean"), f"-j{THREADS}", "-o", product, f"{name}.lean"]
        ended = run(self.program(command, SCRATCH), files, self.stop, product)
        if ended.product is None:
            raise _Rejected(fault, f"{name}.lean does not compile", ended)
        return built | {product: ended.product}

    def judge(self, submission: Submission) -> LeanVerdict:
        task, fault = "statement", LeanFault.CHALLENGE
        built = self.compile("Challenge", submission.challenge, {}, fault)
        if submission.solution is not None:
            task, fault = "disproof" if submission.disproof else "proof", LeanFault.SOLUTION
            built = self.compile("Solution", submission.solution, built, fault)
        command = [str(checker(self.toolchain)), task, *self.toolchain.libraries]
        ended = run(self.program(command), built, self.stop)
        try:
            return LeanVerdict.model_validate_json(ended.stdout if ended.exit_code == 0 else "")
        except ValidationError:
            raise _Rejected(fault, "The checker reached no verdict", ended) from None


def check(submission: Submission, stop: Stop) -> LeanVerdict:
    """With no project named, uses this machine's own. Raises `UserError` if it cannot run the gate."""
    toolchain = find_toolchain(Path(submission.project) if submission.project else own_project())
    if reason := missing():
        raise UserError(f"Lean files can run code, so they are compiled only in a sandbox. {reason}")
    try:
        verdict = _Gate(toolchain, stop).judge(submission)
    except _Rejected as rejected:
        verdict = rejected.verdict
    return verdict.model_copy(update={"lean_version": toolchain.version, "libraries": toolchain.libraries})
