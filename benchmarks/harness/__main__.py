"""The command: runs the chosen rows and prints their figures."""

import json
import os
import platform
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import TextIO

import click

from benchmarks.harness import (
    bulk,
    conversations,
    latency,
    load,
    paper,
    patience,
    side_by_side,
    standalone,
    vendor_caches,
)
from benchmarks.harness.bench import ROOT, Bench, Figure, Unsound
from benchmarks.harness.processes import adopt_orphans, kill_descendants
from models.errors import UserError
from models.frozen import Json
from producer.inputs.records import read_records
from producer.kinds.sweep.data_sets.problems import read_problems
from producer.text.terminal import SIMULATED

ROWS: dict[str, Callable[[Bench], Iterable[Figure] | str]] = {
    "gsm8k": side_by_side.gsm8k,
    "fakeredis": side_by_side.fakeredis,
    "peers": side_by_side.peers,
    "throughput": load.throughput,
    "streams": load.streams,
    "fleet": load.fleet,
    "growth": load.growth,
    "search": latency.search,
    "successor": latency.successor,
    "start": latency.start,
    "large-start": latency.large_start,
    "cache": latency.prefix_cache,
    "list": bulk.problem_list,
    "library": bulk.library,
    "kill": side_by_side.kill,
    "batch-kills": patience.batch_kills,
    "waiting": patience.waiting,
    "references": vendor_caches.vendor_caches,
    "conversation": conversations.cache_hits,
    "turns": conversations.growth,
    "stop-rules": standalone.stop_rules,
    "report": standalone.report,
    "lean": standalone.lean,
    "intervals": standalone.intervals,
    "import": load.importing,
    "viewer": standalone.viewer,
    "paper": paper.paper,
    "paper-cache": paper.paper_cache,
}
_PATH = click.Path(exists=True, resolve_path=True, path_type=Path)
COST_COLUMNS = (
    *("Command", "Calls", "Most at once", "Time, s", "To first request, s", "After last reply, s"),
    *("CPU, s", "Peak MB", "Server CPU, s"),
)


def _read_problems(data: Path) -> list[tuple[str, str]]:
    try:
        problems = read_problems(read_records(data, "data file", [("question",), ("answer",)]), {})
    except UserError as error:
        raise click.ClickException(str(error)) from None
    return [(problem.question, problem.reference.replace(",", "")) for problem in problems]


def _print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print(flush=True)


def _cells(figure: Figure) -> tuple[str, ...]:
    limits = {"at least": figure.at_least, "at most": figure.at_most}
    target = "".join(f"{words} {figure.form.format(n)}" for words, n in limits.items() if n is not None)
    verdict = {True: "met", False: "**missed**", None: ""}[figure.met]
    return figure.label, figure.form.format(figure.value), target, verdict


def _install(commit: str, folder: Path) -> Path:
    """A clone at that commit, with its own environment."""
    for words in (
        ("git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, folder),
        ("git", "-C", folder, "checkout", "--quiet", "--detach", commit, "--"),
        (folder / "scripts" / "install", "dev"),
    ):
        if subprocess.run(list(map(str, words))).returncode:
            raise click.ClickException(f"Cannot check out and install {commit}.")
    return folder


def _print_side_by_side(commit: str, earlier: Json, now: Json) -> None:
    then = {figure["label"]: figure["value"] for figure in earlier["figures"]}
    rows = [
        (each["label"], *map(each["form"].format, (old, each["value"])), each["value"] / old if old else "")
        for each in now["figures"]
        if (old := then.get(each["label"])) is not None
    ]
    if rows:
        _print_table(("Figure", commit, "This checkout", "Ratio"), rows)


def _run_row(bench: Bench, name: str) -> Json:
    print(f"## {name}{'' if bench.checkout == ROOT else ', earlier'}: {ROWS[name].__doc__}\n", flush=True)
    figures, text, failure = [], None, None
    bench.costs.clear()
    try:
        if isinstance(result := ROWS[name](bench), str):
            print(text := result)
        else:
            for figure in result:  # One by one, so that a failure keeps those before it.
                figures.append(figure)
    except Unsound as error:
        failure = str(error)
        print(f"**Failed.** {failure}\n")
    finally:
        kill_descendants()
    if figures:
        _print_table(("Figure", "Measured", "Target", "Verdict"), map(_cells, figures))
    if bench.costs:
        _print_table(COST_COLUMNS, map(astuple, bench.costs))
    return {
        "failure": failure,
        "text": text,
        "figures": [asdict(figure) | {"met": figure.met} for figure in figures],
        "costs": list(map(asdict, bench.costs)),
    }


@click.command(epilog="\b\nRows:\n" + "\n".join(f"  {name:14}{row.__doc__}" for name, row in ROWS.items()))
@click.argument("rows", metavar="[ROW]...", nargs=-1, type=click.Choice(list(ROWS)))
@click.option(
    "--data",
    type=_PATH,
    required=True,
    envvar="GSM8K",
    show_envvar=True,
    help="GSM8K's test.jsonl.",
)
@click.option("--table", type=_PATH, help="IMO-ProofBench's proofbench_v2.csv, for the row `list`.")
@click.option("--papers", type=_PATH, help="A folder of papers, for the row `library`.")
@click.option(
    "--scale",
    type=click.FloatRange(0.01, 1),
    default=1,
    help="Do this share of each row's work, for a trial.",
)
@click.option(
    "--repeats", type=click.IntRange(1, 20), default=3, help="Runs behind each whole-command or start time."
)
@click.option(
    "--json", "report", type=click.File("w", lazy=False), help="Also write the figures to this file."
)
@click.option("--against", metavar="COMMIT", help="Run each row on that commit too, and compare the two.")
def main(
    rows: tuple[str, ...],
    data: Path,
    table: Path | None,
    papers: Path | None,
    scale: float,
    repeats: int,
    report: TextIO | None,
    against: str | None,
) -> None:
    """Measure proofmill against its targets, and print Markdown. With no ROW, run them all.

    The exit code is 1 if a row could not verify its work. A missed target is a result, not an error.
    """
    problems = _read_problems(data)
    adopt_orphans()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it, too, ends all that we started.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    setting = {
        "cores": len(os.sched_getaffinity(0)),
        "load at start": round(os.getloadavg()[0], 2),
        "system": platform.platform(),
        "python": platform.python_version(),
        "scale": scale,
        "repeats": repeats,
        "against": against,
    }
    print(SIMULATED, "; ".join(f"{name}: {value}" for name, value in setting.items()), "", sep="\n\n", end="")
    with tempfile.TemporaryDirectory(prefix="proofmill-benchmark-") as scratch:
        bench = Bench(problems, scale, repeats, Path(scratch), table=table, papers=papers)
        old = against and replace(bench, checkout=_install(against, Path(scratch) / "earlier"))
        results, earlier = {}, {}
        for name in dict.fromkeys(rows or ROWS):
            if old:
                earlier[name] = _run_row(old, name)
            results[name] = _run_row(bench, name)
            if against:
                _print_side_by_side(against, earlier[name], results[name])
    if report:
        json.dump(
            {"simulated": True, "setting": setting, "rows": results, "earlier": earlier}, report, indent=2
        )
    sys.exit(any(result["failure"] for result in (*results.values(), *earlier.values())))


main(prog_name="benchmarks/run")
