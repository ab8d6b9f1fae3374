"""How the plan of a paper's audit grows with the paper."""

import time
from collections.abc import Iterator

from benchmarks.harness.bench import Bench, Figure, require_equal
from benchmarks.harness.proofmill import producer

RESULTS = 200
PER_SECTION = 10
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


def _plan(bench: Bench, results: int) -> tuple[float, int]:
    """The seconds of the whole command, and the most characters of the paper that one prompt holds."""
    folder = bench.folder()
    (folder / "paper.tex").write_text(long_paper(results))
    started = time.monotonic()
    planned = producer(bench, folder, "audit", "paper.tex", "--dry-run", "--json").finish()["results"]
    seconds = time.monotonic() - started
    require_equal("Results found", len(planned), results)
    return seconds, max(len(each["problem"] + each["proof"]) for each in planned)


def paper(bench: Bench) -> Iterator[Figure]:
    """Planning the audit of a generated paper of 200 results"""
    plans = sorted(_plan(bench, RESULTS) for _ in range(bench.repeats))
    seconds, longest = plans[len(plans) // 2]
    yield Figure(f"Dry run of {RESULTS} results", seconds, "{:.2f} s", at_most=5)
    yield Figure("Longest problem and proof", longest, "{:,.0f} characters")
    yield Figure("The same, over that of 50 results", longest / _plan(bench, 50)[1], "{:.2f}", at_most=1.1)
