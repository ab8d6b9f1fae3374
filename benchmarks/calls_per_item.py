"""Calls an item for the eleven E1 arms under each stop rule, on the simulator's scripted replies.

Runs the real planner in memory: python benchmarks/calls_per_item.py [ITEMS]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from models.jobs import Call
from producer.cli.options import Endpoint
from producer.context import Context
from producer.kinds.sweep.drafting import draft
from producer.kinds.sweep.options.choices import gather
from producer.simulator.script import Asked
from producer.simulator.sweep import script
from producer.text.terminal import SIMULATED
from tests.support.inline import InlineRun
from worker.kinds.sweep.design import StopRule
from worker.kinds.sweep.planner import SweepPlanner

ITEMS = 200


def calls_per_item(items: int, stop: StopRule, independent: bool) -> float:
    flags = {
        "suite": "countdown6",
        "model": "simulator",
        "n": items,
        "stop": stop,
        "independent": independent,
    }
    run = draft(Context.load(), gather(flags, None), Endpoint())
    asked = Counter[tuple[str, str]]()

    def answer(call: Call) -> str:
        prompt, effort = call.request.messages[0].content, call.request.effort
        asked[prompt, effort] += 1
        return script(Asked(prompt, effort, call.request.max_tokens, asked[prompt, effort] - 1)).text

    InlineRun(SweepPlanner(run.spec), answer, run.items).run()
    return asked.total() / items


def main() -> None:
    items = int(sys.argv[1]) if len(sys.argv) > 1 else ITEMS
    print(f"{SIMULATED}\nCountdown-6, {items} items, seed 0. The arms hold 36 samples an item.\n")
    print("| Stop rule | Shared pool | `--independent` |\n|---|--:|--:|")
    for stop in StopRule:
        shared, independent = (calls_per_item(items, stop, apart) for apart in (False, True))
        print(f"| `{stop}` | {shared:.1f} | {independent:.1f} |")


if __name__ == "__main__":
    main()
