"""What `producer show` prints."""

import json
from dataclasses import asdict
from decimal import Decimal

from rich.table import Table

from models.billing.money import at_most, dollars
from models.errors import UserError
from models.exchange import Request, WebAction
from models.frozen import Json
from models.sampling import left_to_server, sampling
from models.spec import ModelSpec
from models.store import accounts, runs
from models.store.database import Database
from models.store.stored_run import StoredRun
from producer.text import web
from producer.text.terminal import SIMULATED, console, one_line, plain
from producer.text.turns import headings, with_pictures


def listing(run: StoredRun) -> Json:
    if members := run.members():
        raise UserError(
            f"A list's jobs belong to its problems. Name one: producer show --run {members[0].id}"
        )
    return {"run": run.id, "simulated": run.simulated, "jobs": [asdict(job) for job, _ in run.jobs()]}


def print_listing(fields: Json) -> None:
    table = Table("Job", "Role", "State", "Step", box=None, pad_edge=False)
    for job in fields["jobs"]:
        table.add_row(str(job["id"]), job["role"], job["state"], one_line(f"{job['lane']}/{job['key']}"))
    console().print(table, *([SIMULATED] if fields["simulated"] else []))


def _sampling(model: ModelSpec, request: Request) -> Json:
    sent = sampling(model, request)
    return {"sent": sent, "server_settings": left_to_server(model, sent)}


def details(database: Database, job_id: int) -> Json:
    with database.read() as tx:
        run = StoredRun(database, runs.of_job(tx, job_id))
    run.check_not_deleted()
    ((job, row),) = run.jobs(job_id)
    payload, ending = run.payload(row), json.loads(row.ending or "{}")
    attempts = [
        accounts.exported(exchange.call)
        | {"reply": exchange.reply and exchange.reply.model_dump(include={"text", "reasoning", "web"})}
        for exchange in run.transcript(job_id)
    ]
    tool = {"tool": payload["tool"], "arguments": payload["arguments"]} if "tool" in payload else {}
    model = run.spec.models.get(payload.get("model", ""))
    return (
        {"run": run.id, "simulated": run.simulated, "job": asdict(job), "error": row.error}
        | {"request": payload.get("request"), "attempts": attempts}
        | (_sampling(model, Request.model_validate(payload["request"])) if model else {})
        | ({"at_budget": True} if "cut_thinking" in ending.get("value", ()) else {})
        | (tool and tool | {"result": ending.get("value")})
    )


def _cost(attempt: Json, *, at_budget: bool) -> str:
    cost = dollars(Decimal(attempt["usd"])) + (" (an estimate)" if attempt["estimated"] else "")
    if attempt["state"] in ("open", "unsettled"):
        most = at_most(Decimal(attempt["usd_at_most"]))
        cost = f"{cost}, and not settled: {most} more" if Decimal(attempt["usd"]) else f"not settled, {most}"
    counts = ", ".join(
        f"{attempt[name]:,} {name}" for name in ("hit", "miss", "cache_write", "output", "reasoning")
    )
    if attempt["searches"]:
        fees = dollars(Decimal(attempt["usd_searches"]))
        counts += f"\nSearches: {attempt['searches']:,}, for {fees} of the cost"
    ended = "at its thinking budget" if at_budget and attempt["finish"] else attempt["finish"]
    return (
        f"{attempt['model']} at effort {attempt['effort']}: {cost}\nTokens: {counts}\n"
        f"Ended: {attempt['error'] or ended or 'not yet'}"
    )


def print_details(fields: Json) -> None:
    out, job = console(), fields["job"]
    out.print(one_line(f"Job {job['id']} of {fields['run']}: {job['role']}, {job['state']}"), style="bold")
    if fields["simulated"]:
        out.print(SIMULATED, style="magenta")
    request = fields["request"] and Request.model_validate(fields["request"])
    messages = request.messages if request else ()
    turns = zip(headings(each.role for each in messages), map(with_pictures, messages), strict=True)
    sections = [("Error", fields["error"]), *turns]
    sections.append(("Reasoning handed back", request and request.forced_thinking))
    for title, name in (("Settings sent", "sent"), ("The server's own settings", "server_settings")):
        sections.append((title, ", ".join(f"{key} {value}" for key, value in fields.get(name, {}).items())))
    for part in ("arguments", "result"):
        sections += [
            (f"{part.capitalize()}: {name}", value) for name, value in (fields.get(part) or {}).items()
        ]
    for attempt in fields["attempts"]:
        if reply := attempt["reply"]:
            searched = web.web_text(map(WebAction.model_validate, reply.get("web", ())))
            sections += [("Reasoning", reply["reasoning"]), (web.HEADING, searched), ("Reply", reply["text"])]
        cost = _cost(attempt, at_budget="at_budget" in fields)
        sections.append((f"Cost of attempt {attempt['attempt']}", cost))
    for title, body in sections:
        if body not in (None, ""):
            out.rule(title, align="left")
            out.print(plain(str(body)), soft_wrap=True)
