"""How many proofs Lean checks a minute, and how many of thirty small theorems automation alone fills.

    python benchmarks/lean_speed.py

The candidates are automation's own tactics on the goals of Thirty.lean, right and wrong alike. All are
checked in one start of Lean, and a sample with a start each. `import Lean` stands in for a large library.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from worker.proof.lean import automation
from worker.proof.lean.holes import Hole, holes_of
from worker.stop import Stop
from worker.tools.lean.reports import Part, SurveyRequest, Trial, Trials
from worker.tools.lean.toolchain import find_toolchain
from worker.tools.lean.workbench import survey, try_all

THEOREMS = Path(__file__).with_name("Thirty.lean")
IMPORTS = {"Init": "", "Lean": "import Lean\n"}


def trials_at(hole: Hole) -> tuple[Trial, ...]:
    """None spares the others by succeeding, so each is really checked."""
    tactics = (each for each in automation.candidates(hole.site, ()) if not each.searches)
    return tuple(each.trial().model_copy(update={"settles": None}) for each in tactics)


def checks_a_minute(starts: Sequence[Sequence[Part]]) -> tuple[int, float]:
    began = time.perf_counter()
    ended = [try_all(Trials(parts=tuple(parts)), Stop()) for parts in starts]
    checked = sum(bool(outcome.commands) for each in ended for part in each.parts for outcome in part)
    return checked, 60 * checked / (time.perf_counter() - began)


def speed(library: str, sample: int) -> str:
    source = IMPORTS[library] + THEOREMS.read_text()
    holes = holes_of(source, survey(SurveyRequest(source=source), Stop()).commands)
    places = [0, *(hole.place for hole in holes)]
    shared = [
        Part(text=source[at : hole.place], trials=trials_at(hole))
        for at, hole in zip(places, holes, strict=False)
    ]
    alone = [[Part(text=source[: hole.place], trials=(each,))] for hole in holes for each in trials_at(hole)]
    cells = (checks_a_minute([shared]), checks_a_minute(alone[:: max(len(alone) // sample, 1)]))
    return f"| `{library}` | " + " | ".join(f"{rate:,.0f} (of {count})" for count, rate in cells) + " |"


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
    parser.add_argument("--sample", type=int, default=20, help="Candidates that get a start each.")
    sample = max(parser.parse_args().sample, 1)
    print("| Imports | Checks a minute, in one start | With a start each |\n|---|---|---|")
    for library in IMPORTS:
        print(speed(library, sample), flush=True)
    print(f"\n{filled()}")


if __name__ == "__main__":
    main()
