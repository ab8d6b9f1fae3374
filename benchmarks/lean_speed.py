"""How many proofs Lean checks a minute, and how many of thirty small theorems automation alone fills.

    python benchmarks/lean_speed.py

The checks are a seeded sample of automation's own tactics on the goals of Thirty.lean, right and wrong alike.
Each is a request of its own, as in a conversation: first to a Lean that is running, and then with a start of
Lean for each. `import Lean` stands in for a large library.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from worker.proof.lean import automation
from worker.proof.lean.holes import Holes
from worker.proof.lean.placement import Placement
from worker.stop import Stop
from worker.tools.lean.reports import Part, SurveyRequest, Trials
from worker.tools.lean.setup import LeanFile, Setup
from worker.tools.lean.surveys import survey
from worker.tools.lean.toolchain import find_toolchain
from worker.tools.lean.trials import try_all
from worker.tools.sandbox.runner import SLOTS

THEOREMS = Path(__file__).with_name("Thirty.lean")
IMPORTS = {"Init": "", "Lean": "import Lean\n"}


def checks_in(file: LeanFile) -> list[Trials]:
    """Each is marked as a model's, so it is screened too, and an unknown name gets its near matches."""
    found = survey(SurveyRequest(setup=Setup(), files={"": file}), None, tuple, Stop()).files[""]
    parts = (
        Part(place=hole.place, trials=(replace(each, by_model=True).trial(automation.SECONDS),))
        for hole in Holes().add(file.source, found.commands)
        for each in automation.candidates(Placement.of(file.source, hole), ())
        if not each.searches
    )
    return [Trials(setup=Setup(), file=file, parts=(part,)) for part in parts]


def checks_a_minute(checks: Sequence[Trials], *, warm: bool) -> float:
    began = time.perf_counter()
    for check in checks:
        if not warm:
            SLOTS.end_idle()
        if failure := try_all(check, "run", tuple, Stop()).parts[0][0].failure:
            sys.exit(failure)
    return 60 * len(checks) / (time.perf_counter() - began)


def speed(library: str, sample: int) -> str:
    checks = checks_in(LeanFile(source=IMPORTS[library] + THEOREMS.read_text()))
    first, *checks = random.Random(0).sample(checks, min(sample + 1, len(checks)))
    checks_a_minute([first], warm=False)
    warm, cold = (checks_a_minute(checks, warm=warm) for warm in (True, False))
    SLOTS.end_idle()
    return f"| `{library}` | {warm:,.0f} | {cold:,.0f} | {warm / cold:.0f} |"


def filled() -> str:
    command = [Path(sys.executable).with_name("producer"), "fill", THEOREMS, "--no-model", "--json"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PROOFMILL_")}
    find_toolchain(None).executable("checker")  # Building it is no part of the time.
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        run = json.loads(subprocess.run(command, cwd=folder, env=environment, capture_output=True).stdout)
    if run.get("state") != "done":
        sys.exit(run.get("error") or run["reason"])
    left = [hole["name"].removeprefix("Thirty.") for hole in run["holes"] if hole["status"] != "filled"]
    return (
        f"With Lean {run['lean_version']}, automation fills {len(run['holes']) - len(left)} of "
        f"{len(run['holes'])} holes in {time.perf_counter() - began:.0f} s, and the gate accepts "
        f"{sum(each['proved'] for each in run['theorems'])} theorems. Left open: {', '.join(left) or 'none'}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sample", type=int, default=40, help="How many checks are timed each way.")
    sample = max(parser.parse_args().sample, 1)
    print("| Imports | Checks a minute, in a running Lean | With a start each | Ratio |\n|---|---|---|---|")
    for library in IMPORTS:
        print(speed(library, sample), flush=True)
    print(f"\n{filled()}")


if __name__ == "__main__":
    main()
