"""A server with OpenAI's or Anthropic's batches. It runs a batch, and bills it, as soon as it is accepted."""

import json
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.parser import BytesParser
from urllib.parse import parse_qs, urlsplit

from tests.support import wire_formats as formats
from tests.support.wire import SEARCHES, Seen, Wire

PAGE = 2  # Batches in one page of the list, so that paging is always tried.


@dataclass
class Batch:
    id: str
    requests: dict  # Bodies by custom_id.
    fields: dict  # The rest of the request that started it.
    created: float = field(default_factory=time.time)
    results: dict = field(default_factory=dict)  # By custom_id: a turn, or the fate that it met.
    cancelled: bool = False
    refusal: str | None = None

    def count(self, *fates):
        return sum((each if isinstance(each, str) else "ok") in fates for each in self.results.values())


class Batches(Wire):
    """`fate(prompt, earlier_tries)` is "ok", "expired", "invalid", "broken", or "slow": cancelled first.

    `at(stage, handler)` is called before each answer. If it returns True, it has dealt with the request.
    """

    def __init__(self, *args):
        super().__init__(*args)
        self.batches, self.files = {}, {}
        self.fate = lambda prompt, earlier_tries: "ok"
        self.at = lambda stage, handler: False
        self.mangle = lambda lines: lines
        self.queue_limit = float("inf")  # OpenAI fails a batch that would pass it.

    @property
    def bought(self):
        """How often each prompt was billed in a batch."""
        return Counter(
            prompt_of(batch.requests[key])
            for batch in list(self.batches.values())
            for key, result in batch.results.items()
            if not isinstance(result, str)
        )

    @property
    def stored(self):
        """The ids of all that the provider still keeps of our prompts and replies."""
        kept = {*self.files, *self.background}
        for batch in list(self.batches.values()):
            ended = self._openai(batch, ended=True)
            outputs = ended.get("output_file_id"), ended.get("error_file_id")
            kept.update([batch.id] if self.api == "anthropic" else filter(None, outputs))
        return kept - self.deleted

    def sizes(self):
        return [len(batch.requests) for batch in list(self.batches.values())]

    def respond(self, handler):
        url = urlsplit(handler.seen.path)
        parts = [part for part in url.path.split("/")[1:] if part not in ("v1", "messages")]
        match handler.seen.method, parts:
            case _ if self.deleted.intersection(parts):
                return super().respond(handler)
            case "POST", ["files"]:
                stage, answer = "upload", lambda: self._upload(handler.seen)
            case "POST", ["batches"]:
                stage, answer = "create", lambda: self._create(handler.seen.body)
            case "GET", ["batches"]:
                stage, answer = "list", lambda: self._list(parse_qs(url.query))
            case "GET", ["batches", name]:
                stage, answer = "poll", lambda: self._describe(self.batches[name])
            case "POST", ["batches", name, "cancel"]:
                stage, answer = "cancel", lambda: self._cancel(self.batches[name])
            case "GET", [("files" | "batches"), name, ("content" | "results")]:
                stage, answer = "results", lambda: self._results(name)
            case _:
                return super().respond(handler)
        if self.at(stage, handler):
            return None
        try:
            handler.answer = answer()
        except KeyError:
            return handler.whole(404, {"error": {"type": "not_found_error", "message": "No such batch"}})
        return None if self.at(f"{stage} done", handler) else handler.whole(200, handler.answer)

    def _upload(self, seen):
        form = BytesParser().parsebytes(
            f"Content-Type: {seen.headers['Content-Type']}\n\n".encode() + seen.body
        )
        parts = {p.get_param("name", header="content-disposition"): p for p in form.get_payload()}
        assert parts["purpose"].get_payload() == "batch" and parts["file"].get_filename().endswith(".jsonl")
        name, data = f"file-{len(self.files)}", parts["file"].get_payload(decode=True)
        self.files[name] = [json.loads(line) for line in data.splitlines()]
        described = {"object": "file", "bytes": len(data), "created_at": 1, "status": "processed"}
        return described | {"id": name, "filename": parts["file"].get_filename(), "purpose": "batch"}

    def _create(self, body):
        listed = body.get("requests") or self.files[body["input_file_id"]]
        requests = {each["custom_id"]: each.get("params") or each["body"] for each in listed}
        assert len(requests) == len(listed) and not any(each.get("stream") for each in requests.values())
        batch = Batch(f"batch_{len(self.batches)}", requests, body)
        if len(requests) > self.queue_limit:
            batch.refusal = "token_limit_exceeded"
        for key, request in () if batch.refusal else requests.items():
            prompt = prompt_of(request)
            fate = self.fate(prompt, self.tries[prompt])
            searches = SEARCHES if request.get("tools") else 0
            batch.results[key] = self.answer(prompt, self.tries[prompt], searches) if fate == "ok" else fate
            self.tries[prompt] += 1
        self.batches[batch.id] = batch
        return self._describe(batch, fresh=True)

    def _cancel(self, batch):
        batch.cancelled = True
        return self._describe(batch, fresh=True)

    def _list(self, query):
        names = [name for name in reversed(self.batches) if name not in self.deleted]
        if after := query.get("after") or query.get("after_id"):
            names = names[names.index(after[0]) + 1 :]
        page = [self._describe(self.batches[name]) for name in names[:PAGE]]
        ends = {"first_id": page[0]["id"], "last_id": page[-1]["id"]} if page else {}
        return {"object": "list", "data": page, "has_more": len(names) > PAGE} | ends

    def _describe(self, batch, fresh=False):
        ended = not fresh and (batch.cancelled or not self.hold)
        return (self._anthropic if self.api == "anthropic" else self._openai)(batch, ended)

    def _openai(self, batch, ended):
        good, total = batch.count("ok"), len(batch.requests)
        document = batch.fields | {"id": batch.id, "object": "batch", "created_at": int(batch.created)}
        if not ended:
            return document | {"status": "cancelling" if batch.cancelled else "in_progress"}
        if batch.refusal:
            error = {"code": batch.refusal, "message": "Enqueued token limit reached"}
            return document | {"status": "failed", "errors": {"object": "list", "data": [error]}}
        return document | {
            "status": "cancelled"
            if batch.cancelled
            else "expired"
            if batch.count("expired")
            else "completed",
            "request_counts": {"total": total, "completed": good, "failed": total - good},
            "output_file_id": f"{batch.id}.good" if good else None,
            "error_file_id": f"{batch.id}.bad" if good < total else None,
        }

    def _anthropic(self, batch, ended):
        fates = {
            "succeeded": ["ok"],
            "errored": ["invalid", "broken"],
            "canceled": ["slow"],
            "expired": ["expired"],
        }
        counts = {name: batch.count(*each) if ended else 0 for name, each in fates.items()}
        created = datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z")
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": created,
            "expires_at": created,
            "processing_status": "ended" if ended else "canceling" if batch.cancelled else "in_progress",
            "request_counts": counts | {"processing": 0 if ended else len(batch.requests)},
            "results_url": f"{self.url}/v1/messages/batches/{batch.id}/results" if ended else None,
        }

    def _results(self, name):
        """In the reverse of the order in which they were asked."""
        name, _, part = name.partition(".")
        line = formats.anthropic_result if self.api == "anthropic" else self._openai_result
        lines = [
            json.dumps({"custom_id": key} | line(result)).encode() + b"\n"
            for key, result in reversed(self.batches[name].results.items())
            if not part or (part == "bad") == isinstance(result, str)
        ]
        return b"".join(self.mangle(lines))

    def _openai_result(self, result):
        if result in ("expired", "slow"):
            code = "batch_expired" if result == "expired" else "batch_cancelled"
            return {"id": "r", "response": None, "error": {"code": code, "message": "It was not run."}}
        if result in ("invalid", "broken"):
            status, body = 400 if result == "invalid" else 500, {"error": {"message": f"It is {result}"}}
        elif self.api == "openai-chat":
            status, body = 200, formats.completion(result)
        else:
            status, body = 200, formats.response("resp_1", "completed", result)
        return {
            "id": "r",
            "response": {"status_code": status, "request_id": "q", "body": body},
            "error": None,
        }


def prompt_of(body):
    return Seen("POST", "", None, body, 0).prompt
