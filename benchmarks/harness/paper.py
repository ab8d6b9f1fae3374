"""The rows for the audit of a long paper."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness.bench import Bench, Figure, require_equal
from benchmarks.harness.cache_models import cache_model
from benchmarks.harness.conversations import MODELS
from benchmarks.harness.patience import serving
from benchmarks.harness.proofmill import producer
from models.frozen import Json
from producer.simulator.script import Asked, ScriptedReply

RESULTS = 200
CACHED_RESULTS = 87  # They take 200 kB.
PER_SECTION = 10
REPLIES = {
    "map": "<statement>NONE</statement>",
    "hunt": "<report>Nothing.</report>",
    "write": "<summary>Estimates.</summary><recommendation>ACCEPT</recommendation>",
}
STEP = "Since $x_{{{n}}} \\le \\norm{{A_{{{n}}}}}$, the estimate carries over to each term of the sum.\n"


def _word(number: int) -> str:
    return "".join("bcdfghklmn"[int(digit)] + "a" for digit in f"{number:03}")


def _result(n: int) -> str:
    """About a page. It uses the last two results and the first, and each section has its own definition."""
    section = n // PER_SECTION
    opening = (
        f"\\section{{Part {section}}}\nWe turn to the next estimates.\n\n\\begin{{definition}}\n"
        f"A matrix is \\emph{{{_word(section)}}} if its norm is at most ${section}$.\n\\end{{definition}}\n"
    )
    used = ",".join(f"lem:{each}" for each in sorted({0, n - 2, n - 1}) if 0 <= each < n)
    return (
        opening * (n % PER_SECTION == 0)
        + f"\nLet $A_{{{n}}}$ denote the next matrix.\n\n"
        + f"\\begin{{lemma}}\\label{{lem:{n}}}\nThe matrix $A_{{{n}}}$ is {_word(section)}.\n\\end{{lemma}}\n"
        + "\\begin{proof}\n"
        + f"We apply \\cref{{{used}}}.\n" * bool(used)
        + STEP.format(n=n) * 25
        + "\\end{proof}\n"
    )


def long_paper(results: int) -> str:
    return (
        "\\documentclass{amsart}\n\\newtheorem{lemma}{Lemma}\n\\newtheorem{definition}{Definition}\n"
        "\\newcommand{\\norm}[1]{\\lVert #1 \\rVert}\n\\begin{document}\nThroughout, matrices are real.\n\n"
        + "".join(map(_result, range(results)))
        + "\\end{document}\n"
    )


def _script(asked: Asked) -> ScriptedReply:
    """It leaves the map to the markup, and finds nothing."""
    replies = (reply for task, reply in REPLIES.items() if f"# Your task: {task}" in asked.prompt)
    return ScriptedReply(next(replies, "<verdict>PASS</verdict>"), "Let me read it.")


def _timed(bench: Bench, folder: Path, *options: object) -> tuple[float, Json]:
    started = time.monotonic()
    fields = producer(bench, folder, "audit", "paper.tex", "--budget", 100_000, "--json", *options).finish()
    return time.monotonic() - started, fields


def paper(bench: Bench) -> Iterator[Figure]:
    """Planning the audit of a generated paper of 200 results"""
    (folder := bench.folder()).joinpath("paper.tex").write_text(long_paper(RESULTS))
    plans = [_timed(bench, folder, "--dry-run") for _ in range(bench.repeats)]
    require_equal("Results found", len(plans[0][1]["results"]), RESULTS)
    yield Figure(f"Dry run of {RESULTS} results", median(each for each, _ in plans), "{:.2f} s", at_most=5)


def paper_cache(bench: Bench) -> Iterator[Figure]:
    """The share of the input that three vendors' caches serve in the audit of a paper of 200 kB"""
    for api, model in MODELS.items():
        (folder := bench.folder()).joinpath("paper.tex").write_text(long_paper(CACHED_RESULTS))
        with serving(cache_model(api, _script)) as server:
            seconds, fields = _timed(bench, folder, "--model", model, "--base-url", server.url)
        require_equal("The outcome", fields["outcome"], "passed")
        hits, read = (sum(getattr(usage, name) for _, usage in server.inputs) for name in ("hit", "input"))
        yield Figure(f"{api}: hits in {fields['calls']} calls", hits / read, "{:.1%}", at_least=0.85)
        yield Figure(f"{api}: whole command", seconds, "{:.1f} s")
