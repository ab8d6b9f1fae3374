"""Has the real Inspect AI and lm-eval write logs against the simulator, as in `tests/sweep/samples/logs/`.

    python benchmarks/real_logs.py FOLDER --inspect VENV/bin/python --lm-eval VENV/bin/python

Each environment is installed from its list in `benchmarks/clients/`. The questions are four sums, and the
replies are scripted, so that the tests know what each log must come to.
"""

import argparse
import json
import os
import re
import subprocess
from pathlib import Path

from producer.simulator.provider import Fault
from producer.simulator.script import Asked, ScriptedReply
from producer.simulator.server import Simulator

CLIENTS = Path(__file__).resolve().with_name("clients")
THOUGHT = "It could be 999. Let me add the two."
# An item's replies go round these, from its own place on: right, wrong, right with a number after it, right.
REPLIES = ("ANSWER: {0}", "ANSWER: {1}", r"It is \boxed{{{0}}}, as I checked in 2 ways.", "ANSWER: {0}")


def script(asked: Asked) -> ScriptedReply:
    if "GRADE:" in asked.prompt:
        return ScriptedReply("I compared them at length. " * 40 + "GRADE: C")
    if "Refuse this." in asked.prompt or ("Refuse once." in asked.prompt and not asked.repeat):
        raise Fault("400")
    if "Refuse once." in asked.prompt:
        return ScriptedReply("ANSWER: 1")
    if "Go on." in asked.prompt:
        return ScriptedReply("And on. " * 500)
    if green := re.search(r"^([A-C])\) green", asked.prompt, re.M):
        return ScriptedReply(f"ANSWER: {green[1]}", THOUGHT)
    item = int(re.findall(r"What is (\d) \+ 10", asked.prompt)[-1])
    reply = REPLIES[(item - 1 + asked.repeat) % len(REPLIES)]
    return ScriptedReply(reply.format(item + 10, item + 20), THOUGHT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--lm-eval", metavar="PYTHON")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    sums = ({"id": f"q{n}", "input": f"What is {n} + 10?", "target": str(n + 10)} for n in range(1, 5))
    (given.folder / "sums.jsonl").write_text("".join(json.dumps(row) + "\n" for row in sums))
    for python, client in ((given.inspect, "inspect_logs.py"), (given.lm_eval, "lm_eval_logs.py")):
        if python:
            with Simulator(scripts=[script]).start() as server:
                offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
                command = [python, CLIENTS / client, server.url]
                subprocess.run(command, cwd=given.folder, env=offline, check=True)
                server.shutdown()


if __name__ == "__main__":
    main()
