"""The real simulator server, keeping a record of what it was asked."""

import json
import threading

from producer.simulator.provider import Behaviour
from producer.simulator.server import Simulator


class Served(Simulator):
    def __init__(self, script=None, host="127.0.0.1", **behaviour):
        super().__init__(Behaviour(**behaviour), [script] if script else None, host=host)
        self.requests = []
        self.bill = self.provider.bill

    def received(self, body):
        self.requests.append(json.loads(body))

    def entry(self, alias="mine", more=""):
        return f"""
            [models.{alias}]
            api = "deepseek"
            base_url = "{self.url}"
            name = "deepseek-v4-pro"
            price = {{ hit = "0.022", miss = "0.66", output = "1.98" }}
            {more}"""


class Turnstile:
    """A script that lets `free` calls through to `script`, and keeps later ones in flight until opened."""

    def __init__(self, script, free=0):
        self._script = script
        self._free = threading.Semaphore(free)
        self._open = threading.Event()
        self.held = []
        self.open = self._open.set

    def __call__(self, asked):
        if not self._open.is_set() and not self._free.acquire(blocking=False):
            self.held.append(asked)
            self._open.wait(170)
        return self._script(asked)


def billed(summary):
    """A run's JSON in the form of a server's bill."""
    return {"calls": summary["calls"]} | {
        name: summary["tokens"][name] for name in ("hit", "miss", "output", "reasoning")
    }
