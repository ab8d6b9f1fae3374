"""The evidence. It comes from the provider's own counts and from triggers, which see every commit."""

import json
import signal
from decimal import Decimal

from benchmarks.chaos.cluster import QUESTION, SLOTS

RATES = {"hit": Decimal("0.022"), "miss": Decimal("0.66"), "output": Decimal("1.98")}  # USD per million.
ROLL_CALL_SECONDS = 90

TRIGGERS = """
CREATE TABLE seen (what text, id text);
CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO seen VALUES (TG_NAME, NEW.id); RETURN NULL; END $$;
CREATE FUNCTION see_call() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO seen SELECT TG_NAME, job_id FROM replies WHERE job_id = NEW.job_id AND complete;
             RETURN NULL; END $$;
CREATE TRIGGER finished AFTER UPDATE OF ending ON jobs
    FOR EACH ROW WHEN (NEW.ending IS NOT NULL AND NEW.gate IS NOT NULL) EXECUTE FUNCTION see();
CREATE TRIGGER over_cap AFTER UPDATE ON runs
    FOR EACH ROW WHEN (NEW.spent + NEW.held > NEW.budget) EXECUTE FUNCTION see();
CREATE TRIGGER bought_again AFTER INSERT ON calls FOR EACH ROW EXECUTE FUNCTION see_call();
"""
JOBS = """
SELECT state, payload, crashes,
       (SELECT count(*) FROM calls WHERE job_id = jobs.id AND state <> 'refused') AS booked
FROM jobs WHERE gate IS NOT NULL"""
BAD_KEY = "SELECT count(*) AS calls FROM calls WHERE state = 'refused' AND error LIKE 'HTTP 401%'"
COUNTERS_AGREE = """
SELECT (spent, held) = (SELECT sum(cost), sum(at_most) FROM calls) AS agree FROM runs"""


def install(cluster):
    cluster.sql(TRIGGERS)


def bill(cluster):
    tokens = cluster.provider.bill()
    return sum(tokens[kind] * rate for kind, rate in RATES.items()).scaleb(-6)


def _summary(cluster, *command):
    cluster.producer(*command).wait()
    return json.loads((cluster.folder / "summary.json").read_text())


def _all_still_work(cluster):
    """A worker that is connected but idle takes none of a run that needs every slot."""
    slots = SLOTS * len(cluster.workers)
    cluster.model.usual_seconds = 1.5 * cluster.lease  # No slot is free again before all have answered.
    cluster.sweep(slots, slots, "--seed", 1).wait(ROLL_CALL_SECONDS)
    working = cluster.sql("SELECT DISTINCT worker FROM calls WHERE run_id = (SELECT max(id) FROM runs)")
    return len(working) == len(cluster.workers)


def _stop_cleanly(cluster):
    for host in cluster.workers:
        host.process.send_signal(signal.SIGTERM)
    return not any(host.process.wait(ROLL_CALL_SECONDS) for host in cluster.workers)


def verdict(cluster, calls, bills_at_caps, last_cap, pauses):
    summary, billed, jobs = _summary(cluster, "status"), bill(cluster), cluster.sql(JOBS)
    usd, at_most = Decimal(summary["usd"]), Decimal(summary["unsettled"]["usd_at_most"])
    tally = cluster.sql("SELECT what, count(*) AS times, count(DISTINCT id) AS ids FROM seen GROUP BY what")
    seen = {row.what: (row.times, row.ids) for row in tally}
    asked = cluster.model.asked
    figures = {
        "jobs": len(jobs),
        "calls billed": cluster.provider.bill()["calls"],
        "calls booked": summary["calls"],
        "calls unsettled": summary["unsettled"]["calls"],
        "calls refused": summary["refused_calls"],
        "leases lost": sum(job.crashes for job in jobs),
        "calls sent into each outage": cluster.outages,
        "probes": cluster.sql("SELECT count(*) AS probes FROM calls WHERE role = 'probe'")[0].probes,
        "calls with a bad key": cluster.sql(BAD_KEY)[0].calls,
        "pauses at the cap": len(bills_at_caps),
        "usd": str(usd),
        "bill": str(billed),
        "usd + usd_at_most": str(usd + at_most),
    }
    checks = {
        "every job finished once": seen.get("finished") == (calls, calls)
        and all(job.state == "done" for job in jobs),
        "every answer reached its own question": summary["arms"][0]["accuracy"] == 1,
        "no stored reply was bought again": "bought_again" not in seen,
        "every billed call is in the ledger": all(
            asked[int(QUESTION.search(job.payload)[1])] <= job.booked for job in jobs
        ),
        "the bill lies between usd and usd + usd_at_most": usd <= billed <= usd + at_most,
        "the run's counters equal its rows": cluster.sql(COUNTERS_AGREE)[0].agree,
        "no outage got more than one wave of calls": max(cluster.outages, default=0)
        <= SLOTS * len(cluster.workers),
        "only the cap paused the run": all(
            "--budget" in why or why.startswith("The budget") for why in pauses
        ),
        "the cap was met": bool(bills_at_caps),
        "the cap was never passed": "over_cap" not in seen
        and all(spent <= cap for spent, cap in [*bills_at_caps, (billed, last_cap)]),
        "every worker still takes jobs": _all_still_work(cluster),
        "every worker stops on SIGTERM": _stop_cleanly(cluster),
    }
    logs = "".join(log.read_text() for log in cluster.logs.iterdir())
    secrets = cluster.key, cluster.redis.password, cluster.postgres.password
    checks["no log holds a secret"] = not any(secret in logs for secret in secrets)
    checks["no log holds a traceback"] = "Traceback" not in logs
    return figures | {"checks": checks}
