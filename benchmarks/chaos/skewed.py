"""`producer` on a machine whose clock is wrong by CLOCK_SKEW seconds. SIGUSR1 turns the error around."""

import os
import signal
import time

from producer.cli.main import main

skew = float(os.environ["CLOCK_SKEW"])
true_time = time.time


def jump(*_):
    global skew
    skew = -skew


time.time = lambda: true_time() + skew
time.time_ns = lambda: int(time.time() * 1e9)
signal.signal(signal.SIGUSR1, jump)
main()
