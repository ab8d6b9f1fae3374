"""OpenAI's Batch API: a file of requests goes up, and a file of replies and one of errors come back."""

import json
import re
from collections.abc import Collection, Iterator
from urllib.parse import quote

from urllib3 import encode_multipart_formdata

from models.exchange import Reply
from models.frozen import Json
from worker.providers import failures, http
from worker.providers.base import Attempt, CallFailed, Remedy
from worker.providers.batches import (
    CLOCK_SLACK_SECONDS,
    BatchApi,
    BatchStatus,
    Lookup,
    TooLarge,
    cancelled,
    expired,
    not_run,
)

ENDED = ("completed", "expired", "cancelled", "failed")
NOT_RUN = {"batch_expired": expired, "batch_cancelled": cancelled}
QUEUE_FULL = re.compile("(token|request)_limit_exceeded|enqueued", re.IGNORECASE)
NAME_FIELD = "proofmill_batch"  # In a batch's metadata.


def _escaped(name: str) -> str:
    return quote(name, safe="")


def _files(batch: Json, *fields: str) -> tuple[str, ...]:
    return tuple(f"/files/{_escaped(batch[field])}" for field in fields if batch.get(field))


class OpenAIBatches(BatchApi):
    ENDPOINT = "/v1/chat/completions"

    def learn(self, attempt: Attempt, failure: CallFailed) -> bool:
        """Whether the failure refuses a field that `body` does without from now on."""
        return False

    def prepare(self, name: str, requests: Iterator[tuple[str, Attempt]]) -> bytes:
        common = {"method": "POST", "url": self.ENDPOINT}
        lines = b"".join(
            json.dumps(common | {"custom_id": key, "body": self._whole_body(attempt)}).encode() + b"\n"
            for key, attempt in requests
        )
        form, kind = encode_multipart_formdata(
            {"purpose": "batch", "file": (f"proofmill-{name}.jsonl", lines)}
        )
        del lines
        file = http.fetch(self.access, "POST", "/files", self.headers() | {"Content-Type": kind}, form)
        batch = {"input_file_id": file["id"], "endpoint": self.ENDPOINT, "completion_window": "24h"}
        self.upload = f"/files/{_escaped(file['id'])}"
        return json.dumps(batch | {"metadata": {NAME_FIELD: name}}).encode()

    def send(self, prepared: bytes) -> str:
        return _escaped(self._fetch("POST", "/batches", prepared)["id"])

    def find(self, name: str, size: int, since: float, known: Collection[str]) -> Lookup:
        after = ""
        while True:  # Newest first.
            page = self._fetch("GET", f"/batches?limit=100{after}")
            for batch in page["data"]:
                if (batch.get("metadata") or {}).get(NAME_FIELD) == name:
                    return Lookup(_escaped(batch["id"]))
            if not page.get("has_more") or page["data"][-1]["created_at"] < since - CLOCK_SLACK_SECONDS:
                return Lookup()
            after = f"&after={_escaped(page['data'][-1]['id'])}"

    def status(self, handle: str) -> BatchStatus:
        batch = self._fetch("GET", f"/batches/{handle}")
        outputs = _files(batch, "output_file_id", "error_file_id")
        stored, counts = (*_files(batch, "input_file_id"), *outputs), batch.get("request_counts") or {}
        if batch["status"] == "failed" and not (outputs or counts.get("completed")):
            return BatchStatus(ended=True, succeeded=0, failure=self._refusal(batch), stored=stored)
        return BatchStatus(
            ended=batch["status"] in ENDED,
            succeeded=counts.get("completed"),
            results=tuple(f"{path}/content" for path in outputs),
            failed=counts.get("failed") or 0,
            cut_short=batch["status"] != "completed",
            stored=stored,
        )

    def _refusal(self, batch: Json) -> CallFailed:
        errors = (batch.get("errors") or {}).get("data") or "no reason given"
        message = f"The batch was turned away: {failures.message_of(errors)}."
        if QUEUE_FULL.search(str(errors)):
            return TooLarge(message)
        return CallFailed(message, Remedy.PAUSE, unbilled=True)

    def cancel(self, handle: str) -> None:
        self._fetch("POST", f"/batches/{handle}/cancel")

    def succeeded(self, result: Json) -> bool:
        return bool(result.get("response") and result["response"]["status_code"] < 300)

    def _read(self, attempt: Attempt, result: Json) -> Reply:
        if not (response := result.get("response")):
            if (code := (error := result["error"]).get("code")) in NOT_RUN:
                raise NOT_RUN[code]()
            raise failures.from_event(attempt.model, error, generated=False)
        if response["status_code"] < 300:
            return self._reply(attempt, response["body"])
        failure = failures.from_status(attempt.model, response["status_code"], {}, response["body"])
        raise not_run(str(failure)) if self.learn(attempt, failure) else failure
