"""The rows in which several clients do the same 2,000 GSM8K calls."""

import statistics
import time
from collections.abc import Iterator
from functools import cache

from benchmarks.harness.bench import Bench, Figure, Unsound, require_equal
from benchmarks.harness.clients import BARE, ON_FAKEREDIS, PEERS, PROOFMILL, Client, Proofmill
from benchmarks.harness.processes import kill_descendants
from benchmarks.harness.server import Pace

CALLS = 2000
AT_ONCE = 256
PACE = Pace(0.5)
# With equal latencies the replies come in bursts, and the loss would depend on where in one the kill falls.
UNEVEN_PACE = Pace(1, spread=0.5)


@cache
def _warm_up(bench: Bench, client: Client) -> None:
    """Keeps installing, compiling and a cold disk out of the figures."""
    bench.server.begin(Pace(0))
    client.start(bench, bench.folder(2), AT_ONCE).finish()


def _seconds(bench: Bench, client: Client) -> float:
    calls = bench.scaled(CALLS)
    folder = bench.folder(calls)
    with bench.measure(client.name, PACE) as measured:
        record = client.record(client.start(bench, folder, AT_ONCE).finish())
    counts = (len(measured.traffic.calls), measured.traffic.prompts, record.calls, record.answers)
    require_equal(f"{client.name}'s requests, questions, recorded calls and answers", counts, (calls,) * 4)
    if isinstance(client, Proofmill):
        require_equal("Tokens in the ledger", record.tokens, measured.traffic.tokens)
        if not measured.meter.peak_of(client.broker):
            raise Unsound(f"The broker was not {client.broker}.")
    return measured.meter.seconds


@cache
def _time(bench: Bench, client: Client) -> Figure:
    _warm_up(bench, client)
    seconds = statistics.median(_seconds(bench, client) for _ in range(bench.repeats))
    return Figure(f"{client.name}, whole command", seconds, "{:.2f} s")


def _against_bare(bench: Bench, client: Client) -> Iterator[Figure]:
    yield (bare := _time(bench, BARE))
    yield (ours := _time(bench, client))
    yield Figure("Time over the bare client's", ours.value / bare.value, "{:.2f}×", at_most=2)


def gsm8k(bench: Bench) -> Iterator[Figure]:
    """2,000 GSM8K calls of 0.5 s, 256 at once, against a bare client"""
    return _against_bare(bench, PROOFMILL)


def fakeredis(bench: Bench) -> Iterator[Figure]:
    """The same on a machine with no Redis"""
    return _against_bare(bench, ON_FAKEREDIS)


def peers(bench: Bench) -> Iterator[Figure]:
    """The same against inspect-ai and lm-eval"""
    yield (ours := _time(bench, PROOFMILL))
    for peer in PEERS:
        yield (theirs := _time(bench, peer))
        yield Figure(f"{peer.name}'s time over proofmill's", theirs.value / ours.value, "{:.2f}×", at_least=3)


def _crash(bench: Bench, client: Client, *, everything: bool = True) -> Iterator[Figure]:
    _warm_up(bench, client)
    calls, at_once = bench.scaled(CALLS), bench.scaled(AT_ONCE)
    folder = bench.folder(calls)
    label = f"{client.name}, {'every process' if everything else 'only the command'} killed"
    with bench.measure(label, UNEVEN_PACE) as measured:
        traffic = measured.traffic
        command = client.start(bench, folder, at_once, durable=True)
        command.run_until(lambda: len(traffic.calls) >= calls / 2)
        open_calls = sum(call.ended > time.monotonic() for call in traffic.calls)
        command.process.kill()
        if everything:
            kill_descendants()
        command.process.wait()
        record = client.record(client.resume(bench, folder, at_once).finish())
    require_equal(f"{client.name}'s questions and answers", (traffic.prompts, record.answers), (calls, calls))
    billed = len(traffic.calls)
    if client is PROOFMILL and record.calls < billed:
        raise Unsound(f"The server billed {billed} calls, and the ledger lists only {record.calls}")
    yield Figure(f"{label}: calls open at the server", open_calls, "{:,}")
    yield Figure(f"{label}: calls bought twice", billed - calls, "{:,}")
    yield Figure(f"{label}: calls on record, of those billed", record.calls / billed, "{:.1%}")
    yield Figure(f"{label}: tokens on record, of those billed", record.tokens / traffic.tokens, "{:.1%}")


def kill(bench: Bench) -> Iterator[Figure]:
    """2,000 calls of about 1 s, with kill -9 halfway and a resume"""
    yield from _crash(bench, PROOFMILL, everything=False)
    for client in (PROOFMILL, *PEERS):
        yield from _crash(bench, client)
