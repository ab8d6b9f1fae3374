"""The viewer, served from a thread of the test's process."""

import asyncio
import threading
from contextlib import suppress

import requests
from tornado.netutil import bind_sockets

from producer.viewer.access import Token
from producer.viewer.pages import Pages
from producer.viewer.server import serve


class Viewer:
    def __init__(self, settings, password, port=0):
        sockets = bind_sockets(port, "127.0.0.1")
        self.port = sockets[0].getsockname()[1]
        self.token = Token()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/?token={self.token.secret}"
        self._session = requests.Session()
        self._loop = asyncio.new_event_loop()
        self._serving = self._loop.create_task(serve(Pages(settings), sockets, password or self.token))
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        self.get(f"/nothing?token={self.token.secret}")

    def _run(self):
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._serving)
        self._loop.close()

    def get(self, path, **options):
        return self._session.get(self.origin + path, timeout=60, **options)

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._serving.cancel)
            self._thread.join()
