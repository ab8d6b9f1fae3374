"""A candidate in one sandbox, and the verifier in another. Only one line of text passes between them."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from models.printable import plain
from worker.stop import Stop
from worker.tools.optimize import verify
from worker.tools.optimize.records import Verdict, Verifier
from worker.tools.sandbox.limits import MB
from worker.tools.sandbox.python import LIMITS, interpret
from worker.tools.sandbox.runner import Ended

MAX_OUTPUT = 32 * MB  # A program prints each improvement, and an object may take 1 MB.
MAX_FAULT = 600  # Characters.
READER, VERIFIER, BEST = "verify.py", "verifier.py", "best.json"
_OBJECT, _VERDICT = "object.json", "verdict.json"

# The verdict is a file, written last, so nothing that the verifier prints or echoes can pass for it.
_JUDGE = f"""
import json, pathlib, verify
try:
    verify.load(verify.VERIFIER)
    verdict, given = {{}}, pathlib.Path("{_OBJECT}")
    if given.exists():
        score, inexact = verify.judge(given.read_text())
        verdict = {{"score": verify.written(score), "inexact": inexact}}
except (verify.Invalid, verify.Broken) as error:
    verdict = {{"fault": str(error)[:{MAX_FAULT}], "broken": isinstance(error, verify.Broken)}}
pathlib.Path("{_VERDICT}").write_bytes(json.dumps(verdict).encode("ascii"))
"""


@cache
def reader_source() -> str:
    return Path(verify.__file__).read_text(encoding="utf-8")


def verdict_on(text: str | None, verifier: Verifier, stop: Stop) -> Verdict:
    """The verdict on an object. With none, the verifier is only loaded."""
    if text and len(text) > verify.MAX_BYTES:
        return Verdict(fault=f"it is longer than {verify.MAX_BYTES:,} bytes")
    files = {READER: reader_source(), VERIFIER: verifier.source} | ({} if text is None else {_OBJECT: text})
    limits = replace(LIMITS, seconds=verifier.seconds, output=MAX_OUTPUT)
    ended = interpret(_JUDGE, stop, limits, beside=files, product=_VERDICT)
    if ended.product is None:
        how = f"was stopped at its {ended.limit} limit" if ended.limit else "crashed"
        return Verdict(fault=f"the verifier {how}", broken=text is None)
    said = json.loads(ended.product)
    return Verdict.model_validate(said | {"fault": plain(said["fault"])} if "fault" in said else said)


def last_line(ended: Ended) -> str | None:
    """The last line that is whole and not blank. A program that ends well may leave out its newline."""
    whole = ended.stdout if ended.exit_code == 0 else ended.stdout[: ended.stdout.rfind("\n") + 1]
    whole = whole.rstrip()
    return whole[whole.rfind("\n") + 1 :].strip() or None


def run_candidate(
    code: str, seed: int, seconds: int, best: str | None, verifier: Verifier, stop: Stop
) -> Ended:
    """Runs a program beside copies of the best object and the verifier. All three go with its sandbox."""
    files = {READER: reader_source(), VERIFIER: verifier.source, BEST: best or "null"}
    limits = replace(LIMITS, seconds=seconds, output=MAX_OUTPUT)
    return interpret(code, stop, limits, arguments=(str(seed), str(seconds)), beside=files)
