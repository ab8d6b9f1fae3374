"""Anthropic's Message Batches: the requests go in one body, and one file of results comes back."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from urllib.parse import quote

from models.exchange import Reply
from models.frozen import Json
from worker.providers import failures, http
from worker.providers.base import Attempt, Declined
from worker.providers.batches import CLOCK_SLACK_SECONDS, BatchApi, BatchStatus, Lookup, cancelled, expired


def _handle(batch: Json) -> str:
    return quote(batch["id"], safe="")


class AnthropicBatches(BatchApi):
    @property
    def _path(self) -> str:
        return http.versioned(self.access, "/messages/batches")

    def prepare(self, name: str, requests: Iterator[tuple[str, Attempt]]) -> bytes:
        each = (
            json.dumps({"custom_id": key, "params": self._whole_body(attempt)}) for key, attempt in requests
        )
        return b'{"requests": [%b]}' % b",".join(map(str.encode, each))

    def send(self, prepared: bytes) -> str:
        return _handle(self._fetch("POST", self._path, prepared))

    def _around(self, moment: float) -> Iterator[Json]:
        """The account's batches from about that time, newest first."""
        after = ""
        while True:
            page = self._fetch("GET", f"{self._path}?limit=100{after}")
            for batch in page["data"]:
                later = datetime.fromisoformat(batch["created_at"]).timestamp() - moment
                if later < -CLOCK_SLACK_SECONDS:
                    return
                if later < CLOCK_SLACK_SECONDS:
                    yield batch
            if not page.get("has_more"):
                return
            after = f"&after_id={_handle(page['data'][-1])}"

    def find(self, name: str, size: int, since: float, known: Collection[str]) -> Lookup:
        """Looks for a batch by its size. It carries no name, so it is ours only if its results say so."""
        undecided = False
        for batch in self._around(since):
            if sum(batch["request_counts"].values()) != size or _handle(batch) in known:
                continue
            if not (status := self._status(batch)).ended:
                undecided = True
            elif next((key for key, _ in self.results(status)), "").startswith(name):
                return Lookup(_handle(batch))
        return Lookup(undecided=undecided)

    def _status(self, batch: Json) -> BatchStatus:
        # The key goes to the model's own address only, wherever `results_url` points.
        url, own = batch.get("results_url") or "", f"{self.access.base_url}/"
        path, counts = f"{self._path}/{_handle(batch)}", batch["request_counts"]
        return BatchStatus(
            ended=batch["processing_status"] == "ended",
            succeeded=counts["succeeded"],
            results=(url[len(own) - 1 :] if url.startswith(own) else f"{path}/results",),
            failed=sum(counts.get(fate) or 0 for fate in ("errored", "canceled", "expired")),
            stored=(path,),
        )

    def status(self, handle: str) -> BatchStatus:
        return self._status(self._fetch("GET", f"{self._path}/{handle}"))

    def cancel(self, handle: str) -> None:
        self._fetch("POST", f"{self._path}/{handle}/cancel")

    def succeeded(self, result: Json) -> bool:
        return bool(result["result"]["type"] == "succeeded")

    def _read(self, attempt: Attempt, result: Json) -> Reply:
        """The reply in a result. Any failure is free, since Anthropic bills only what succeeded."""
        outcome = result["result"]
        if outcome["type"] == "succeeded":
            return self._reply(attempt, outcome["message"] | {"type": "message"})
        if outcome["type"] in ("expired", "canceled"):
            raise expired() if outcome["type"] == "expired" else cancelled()
        error = outcome["error"].get("error", outcome["error"])
        if finish := failures.verdict_on_prompt(str(error)):
            raise Declined(finish, failures.message_of(error))
        failure = failures.from_event(attempt.model, error, generated=False)
        failure.unbilled = True
        raise failure
