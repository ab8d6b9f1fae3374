"""The simulator's batches, in OpenAI's format. It keeps them in memory, and each takes a moment."""

import json
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.parser import BytesParser

from models.frozen import Json

SECONDS = 0.8  # So the second look finds it done.


@dataclass
class _Batch:
    fields: Json
    requests: list[Json]
    created: float = field(default_factory=time.time)
    cancelled: bool = False
    results: list[Json] | None = None


class BatchStore:
    """The files and batches. An unknown id raises `LookupError`, and an unreadable request `ValueError`."""

    def __init__(self, answer: Callable[[Json], tuple[int, Json]]) -> None:
        """Takes the function that gives the status and the body of the reply to one request."""
        self._answer = answer
        self._files: dict[str, list[Json]] = {}
        self._batches: dict[str, _Batch] = {}
        self._lock = threading.Lock()

    def upload(self, content_type: str, body: bytes) -> Json:
        form = BytesParser().parsebytes(f"Content-Type: {content_type}\n\n".encode() + body)
        lines = next((part.get_payload(decode=True) for part in form.walk() if part.get_filename()), None)
        if not isinstance(lines, bytes):
            raise ValueError("the form has no file")
        name = f"file-{secrets.token_hex(8)}"
        self._files[name] = [json.loads(line) for line in lines.splitlines()]
        return {"id": name, "object": "file"}

    def create(self, fields: Json) -> Json:
        name = f"batch_{secrets.token_hex(8)}"
        self._batches[name] = _Batch(fields, self._files.pop(fields["input_file_id"]))
        return self.describe(name)

    def cancel(self, name: str) -> Json:
        self._batches[name].cancelled = True
        return self.describe(name)

    def listing(self) -> Json:
        return {"object": "list", "data": list(map(self.describe, [*self._batches][::-1])), "has_more": False}

    def describe(self, name: str) -> Json:
        batch = self._batches[name]
        with self._lock:
            if batch.results is None and (batch.cancelled or time.time() - batch.created >= SECONDS):
                batch.results = [] if batch.cancelled else list(map(self._result, batch.requests))
                batch.requests = []
        document = batch.fields | {"id": name, "object": "batch", "created_at": int(batch.created)}
        if batch.results is None:
            return document | {"status": "in_progress"}
        good = sum(result["response"]["status_code"] == 200 for result in batch.results)
        ending = {"status": "completed" if batch.results else "cancelled", "output_file_id": name}
        return document | ending | {"request_counts": {"completed": good}}

    def _result(self, request: Json) -> Json:
        status, body = self._answer(request["body"])
        return {"custom_id": request["custom_id"], "response": {"status_code": status, "body": body}}

    def results(self, name: str) -> bytes:
        return "".join(json.dumps(result) + "\n" for result in self._batches[name].results or ()).encode()
