"""Real workers and producers on one broker and one database."""

from producer.simulator.script import ScriptedReply
from tests.support.needs import wait_for

SWEEP = (
    "sweep",
    "--suite",
    "countdown5",
    "--arms",
    "offx1",
    "--model",
    "mine",
    "--max-tokens",
    100,
    "--json",
)


def answer(asked):
    return ScriptedReply("I think it over at some length. " * 10 + "Answer: 1 + 2")


class Fleet:
    def __init__(self, cli, broker_url, database_url):
        self.cli = cli
        cli.env |= {"PROOFMILL_BROKER_URL": broker_url, "PROOFMILL_DATABASE_URL": database_url}

    def workers(self, *environments, slots=4):
        """One for each environment, or one with none."""
        started = [self.cli.start("worker", "--concurrency", slots, env=env) for env in environments or [{}]]
        for worker in started:
            wait_for(lambda worker=worker: "is ready" in worker.err or worker.process.poll() is not None)
            assert "is ready" in worker.err
        return started

    def sweep(self, calls, *options):
        return self.cli.start(*SWEEP, "--n", calls, *options)

    def call_states(self):
        return sorted(call.state for call in self.cli.sql("SELECT state FROM calls"))
