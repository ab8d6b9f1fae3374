"""The faults. Each does its harm, lets it last, and then does what an operator would."""

import signal
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

import psycopg

from benchmarks.chaos import hosts
from benchmarks.chaos.cluster import MAX_TOKENS
from tests.support.needs import wait_for
from worker.transport.app import TASK, make_app, queue_of

PAST_THE_LEASE = 1.7  # In leases.
BAD_REPLY_CHANCE = 0.4
BAD_REPLY_REQUESTS = 15  # Counted, not timed, since another fault may be holding every call back.
BAD_REPLIES_SECONDS = 30  # Ends the spell if the run has no such number of calls left.


def kill_worker(cluster, host, key=None):
    starts = cluster.ready(host)
    host.kill()
    cluster.start_worker(host, key)
    wait_for(lambda: cluster.ready(host) > starts or host.process.poll() is not None)
    if host.process.poll() is not None:  # It started during an outage, said so and ended.
        kill_worker(cluster, host, key)


def give_bad_key(cluster, host):
    log = cluster.logs / host.name
    before = log.read_text().count("HTTP 401")
    kill_worker(cluster, host, "sk-revoked")
    deadline = time.monotonic() + BAD_REPLIES_SECONDS
    wait_for(lambda: log.read_text().count("HTTP 401") > before or time.monotonic() > deadline)
    time.sleep(cluster.lease / 2)
    kill_worker(cluster, host)


def freeze_worker(cluster, host):
    host.process.send_signal(signal.SIGSTOP)
    time.sleep(cluster.lease * PAST_THE_LEASE)
    host.process.send_signal(signal.SIGCONT)


def partition(addresses, cluster, host):
    with host.cut_off(addresses):
        time.sleep(cluster.lease * PAST_THE_LEASE)


def jump_clock(cluster, host):
    host.process.send_signal(signal.SIGUSR1)


def fill_worker_disk(cluster, host):
    with hosts.full(host.disk):
        time.sleep(cluster.lease / 2)


def flush_redis(cluster):
    with cluster.redis.client() as client:
        client.flushall()


def restart_redis(cluster):
    cluster.redis.stop()
    time.sleep(cluster.lease / 3)
    cluster.redis.start()


def disconnect_often(cluster):
    for _ in range(6):
        with cluster.redis.client() as client:
            for kind in ("normal", "pubsub"):
                client.client_kill_filter(_type=kind, skipme=True)
        time.sleep(0.4)


def _jobs_and_workers(cluster):
    with suppress(psycopg.OperationalError):
        jobs = cluster.sql("SELECT id FROM jobs WHERE state <> 'waiting' ORDER BY id DESC LIMIT 100")
        return jobs, cluster.sql(
            "SELECT id FROM workers ORDER BY seen_at DESC LIMIT %s", len(cluster.workers)
        )


def deliver_again(cluster):
    """Queued, running and finished jobs, each to every worker."""
    jobs, workers = wait_for(lambda: _jobs_and_workers(cluster))
    with make_app(cluster.redis.url) as app:
        for job in jobs:
            for worker in workers:
                app.send_task(TASK, (job.id,), queue=queue_of(worker.id))


def outlast_visibility(cluster):
    """A call of several leases, delivered again half-way, as a broker's visibility timeout would."""
    cluster.model.long_calls.append(cluster.lease * 2.5)
    time.sleep(cluster.lease * 1.2)
    deliver_again(cluster)


def restart_postgres(cluster):
    cluster.postgres.stop()
    time.sleep(cluster.lease * 1.2)
    cluster.postgres.start()


def fill_database_disk(cluster):
    with hosts.full(cluster.database_disk):
        time.sleep(cluster.lease)
    if cluster.postgres.process.poll() is not None:  # It ends when it cannot write its log.
        cluster.postgres.start()


def bad_replies(kind, cluster):
    provider = cluster.provider.provider
    sound = provider.behaviour
    provider.behaviour = replace(sound, faults={kind: BAD_REPLY_CHANCE})
    enough = len(cluster.provider.requests) + BAD_REPLY_REQUESTS
    deadline = time.monotonic() + BAD_REPLIES_SECONDS
    wait_for(lambda: len(cluster.provider.requests) >= enough or time.monotonic() > deadline)
    provider.behaviour = sound


def outage(kind, cluster):
    """Every call fails, for a lease from the first one."""
    provider, requests = cluster.provider.provider, cluster.provider.requests
    sound, first = provider.behaviour, len(requests)
    provider.behaviour = replace(sound, faults={kind: 1})
    deadline = time.monotonic() + BAD_REPLIES_SECONDS
    wait_for(lambda: len(requests) > first or time.monotonic() > deadline)
    time.sleep(cluster.lease)
    if kind != "529":
        cluster.outages.append(sum(request["max_tokens"] == MAX_TOKENS for request in requests[first:]))
    provider.behaviour = sound


def kill_producer(cluster):
    cluster.following.kill()


# By what they strike. Faults that strike different things overlap.
FAULTS = {
    "worker": {
        "worker killed": kill_worker,
        "worker frozen": freeze_worker,
        "worker cut off": partial(partition, [hosts.PROVIDER, hosts.BROKER, hosts.DATABASE]),
        "worker cut off from Redis": partial(partition, [hosts.BROKER]),
        "worker cut off from PostgreSQL": partial(partition, [hosts.DATABASE]),
        "worker's clock jumped": jump_clock,
        "worker with a bad key": give_bad_key,
        "worker's disk full": fill_worker_disk,
    },
    "redis": {
        "Redis flushed": flush_redis,
        "Redis restarted": restart_redis,
        "Redis disconnected often": disconnect_often,
        "duplicate deliveries": deliver_again,
        "long call redelivered": outlast_visibility,
    },
    "postgres": {"PostgreSQL restarted": restart_postgres, "PostgreSQL's disk full": fill_database_disk},
    "provider": {
        f"{kind} replies": partial(bad_replies, kind)
        for kind in ("429", "500", "cut", "stall", "empty", "zero-usage", "total-only")
    }
    | {"overload": partial(outage, "529"), "outage": partial(outage, "502")},
    "producer": {"producer killed": kill_producer},
}
