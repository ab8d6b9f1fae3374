"""The real engine, database and HTTP in one process, with a toy planner and no broker."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

from models.billing.terms import Terms
from models.config.catalog import Catalog
from models.config.file import Config, ModelEntry
from models.config.settings import Settings
from models.exchange import Message, Request
from models.jobs import Call
from models.spec import Kind, RunSpec
from models.store import runs
from models.store.schema import open_database
from models.store.stored_run import StoredRun
from producer.runs.status import take_status
from producer.simulator.script import ScriptedReply
from tests.support.batches import Batches
from tests.support.needs import wait_for
from tests.support.served import Served
from worker.engine.abilities import Abilities
from worker.engine.node import Node
from worker.engine.restart import restart
from worker.planning.contract import Conclusion, Lane
from worker.planning.steps import replay

TIGHT = Decimal("1.002")  # A toy call reserves just over $1 and costs $0.004, so this cap pays for one.
TERMS = Terms(Decimal(10), Decimal(0), None, 64, off_peak=False, winds_down=False, detached=True, stack=None)


class Chains:
    """`lanes` lanes, each of `steps` calls one after the other, then with `write_up` one from the reserve."""

    def __init__(self, spec):
        self.spec, self.params = spec, spec.params

    def review(self, progress):
        keys = [f"lane{number}" for number in range(self.params["lanes"])]
        if set(keys) - progress.stamps().keys():
            return [Lane(key, {}) for key in keys]
        if self.params.get("write_up") and "write-up" not in progress.stamps():
            return [Lane("write-up", {})]
        return Conclusion(result=progress.results())

    def message(self, text):
        return Message(role="user", content=text)

    def advance(self, lane, done):
        def call(key):
            message = self.message(f"{self.params.get('name', '')}{lane.key} {key}")
            searches = self.params.get("searches", 0)
            request = Request(messages=(message,), effort="off", max_tokens=1000, searches=searches)
            model = list(self.spec.models)[-1]
            return Call(
                key=key, role="link", model=model, request=request, from_reserve=lane.key == "write-up"
            )

        def chain(steps):
            endings = [steps.need(f"step{number}", call) for number in range(self.params.get("steps", 1))]
            return {"replies": [ending.failure or ending.value["text"] for ending in endings]}

        return replay(chain, done)

    def digest(self, call, reply):
        return {"text": reply.text}


def echo(asked):
    return ScriptedReply(f"echo {asked.prompt}")


class Rig:
    def __init__(self, database_url):
        self.settings = Settings(database_url=database_url, lease_seconds=6, retry_seconds=0.01)
        self.database = open_database(self.settings)
        self.nodes = {}
        self.servers = []
        self.error = None
        self._threads = ThreadPoolExecutor(2000)
        self.deliveries = 1  # How many times each published job arrives.

    def serve(self, script=echo, **behaviour):
        self.servers.append(Served(script, **behaviour).start())
        return self.servers[-1]

    def vendor(self, api, script=echo):
        """A server with that vendor's batches and background responses."""
        self.servers.append(server := Batches(api, script))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    def model(self, server, alias="mine", **entry):
        price = {} if "prices" in entry else {"price": {"hit": "0.1", "miss": "1", "output": "1000"}}
        described = ModelEntry.model_validate({"api": "deepseek", "base_url": server.url} | price | entry)
        return Catalog(Config()).resolve(alias, described)

    def standard_price(self, vendor):
        """What the vendor's bill comes to at the prices of `model`."""
        bill, write = vendor.bill(), Decimal("1.25") if vendor.api == "anthropic" else 1
        return (
            Decimal(bill["hit"]) / 10 + bill["miss"] + write * bill["cache_write"] + 1000 * bill["output"]
        ) / 10**6

    def node(self, slots=16, **variables):
        node = Node(self.settings, self.database, Abilities(variables, {}), self, slots=slots)
        self.nodes[node.id] = node
        node.start()
        return node

    def publish(self, worker, jobs):
        for job in list(jobs) * self.deliveries:
            self._threads.submit(self.nodes[worker].do, job.id)

    def submit(self, model, terms=None, tools=(), **params):
        run_id = runs.new_id()
        spec = RunSpec(kind=Kind.SWEEP, models={model.alias: model}, tools=tools, params=params)
        with self.database.write() as tx:
            runs.create(tx, run_id, "toy", spec, replace(TERMS, **(terms or {})))
        return run_id

    def run(self, run_id):
        return StoredRun.load(self.database, run_id)

    def status(self, run_id):
        return take_status(self.run(run_id), self.settings)

    def stopped(self, run_id):
        wait_for(lambda: self.run(run_id).state != "running" and not self.status(run_id).in_flight)
        return self.run(run_id)

    def waits_because(self, run_id, words):
        return wait_for(lambda: next((why for why in self.status(run_id).waiting if words in why), None))

    def resume(self, run_id, spec=None, retry_failed=False, unsettled_usd=None, **terms):
        run = self.run(run_id)
        restart(
            self.database,
            run_id,
            replace(run.terms, **terms),
            spec or run.spec,
            retry_failed=retry_failed,
            give_up_lost=retry_failed,
            unsettled_usd=unsettled_usd,
        )
        return self.stopped(run_id)

    def sql(self, query, **values):
        with self.database.write() as tx:
            return tx.rows(tuple, query, **values)

    def close(self):
        for node in self.nodes.values():
            node.drain()
            for flight in node.running_jobs.now():
                flight.stop.fire("cancelled")
        for node in self.nodes.values():
            wait_for(lambda node=node: not node.running_jobs.now())
            node.stop()
        self._threads.shutdown(wait=False)
        for server in self.servers:
            server.shutdown()
            server.server_close()
        self.database.engine.dispose()
