"""The rows that are scripts of their own, and print their own tables."""

from benchmarks.harness.bench import Bench, Command


def _run(bench: Bench, script: str, *words: object) -> str:
    return Command(
        bench.folder(), [bench.programs / "python", bench.checkout / "benchmarks" / script, *words], {}
    ).output()


def stop_rules(bench: Bench) -> str:
    """Calls an item for the eleven arms under each stop rule"""
    return _run(bench, "calls_per_item.py", bench.scaled(200))


def report(bench: Bench) -> str:
    """Writing and opening the report of 10,000 calls"""
    return f"```\n{_run(bench, 'report_open.py', '--calls', bench.scaled(10_000))}```\n"


def viewer(bench: Bench) -> str:
    """Opening a run of 100,000 calls in the viewer"""
    return _run(bench, "viewer_open.py", "--calls", bench.scaled(100_000), "--repeats", bench.repeats)


def lean(bench: Bench) -> str:
    """Lean's checks a minute, and how many of thirty theorems automation fills"""
    return _run(bench, "lean_speed.py", "--sample", bench.scaled(40))


def intervals(bench: Bench) -> str:
    """How often a sweep's intervals hold the truth, on made-up models"""
    return _run(bench, "interval_coverage.py", "--sweeps", bench.scaled(400))
