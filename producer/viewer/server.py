"""The viewer's HTTP side, on Tornado. It answers only GET, and reads the database off the event loop."""

import asyncio
import logging
import socket
from collections.abc import Callable
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.httputil import split_host_and_port
from tornado.web import Application, Finish, HTTPError, RequestHandler

from models.errors import UserError
from models.frozen import Json
from models.store.browsing import CallOrder, CallQuery
from models.store.schema import NoDatabase
from producer.text.terminal import plain
from producer.viewer.access import Token, has_password, is_local
from producer.viewer.pages import NotFound, Pages, assets, error_page

MAX_NUMBER = 2**31 - 1
MAX_WORDS = 10
MAX_BODY_BYTES = 1024  # No request needs one.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; base-uri 'none'; form-action 'none'; font-src data:; "
    "frame-ancestors 'none'; style-src 'self'; script-src 'self'; connect-src 'self'",
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class GuardedHandler(RequestHandler):
    def set_default_headers(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)

    def initialize(self) -> None:
        # Tornado logs the address with any error, and its query may hold the token.
        self.request.uri = self.request.path

    def prepare(self) -> None:
        self.pages: Pages = self.settings["pages"]
        access: str | Token = self.settings["access"]
        if isinstance(access, str):
            if not has_password(self.request.headers.get("Authorization", ""), access):
                self.set_header("WWW-Authenticate", 'Basic realm="proofmill", charset="UTF-8"')
                self._refuse(401, "This viewer needs its password.")
        elif not is_local(self.request.host_name):  # Any site can point a name of its own at 127.0.0.1.
            self._refuse(403, "Without a password, this viewer answers only as localhost.")
        else:
            self._check_token(access)

    def _check_token(self, token: Token) -> None:
        """Admits the printed address, and by a cookie whatever that browser asks next."""
        # Cookies ignore ports, so each viewer needs a name of its own. Behind a tunnel, Host has its port.
        cookie = f"proofmill-view-{split_host_and_port(self.request.host)[1]}"
        if any(map(token.matches, self.request.query_arguments.get("token", ()))):
            self.set_cookie(cookie, token.secret, httponly=True, samesite="Lax")
        elif not token.matches((self.get_cookie(cookie) or "").encode()):
            self._refuse(403, "Open the whole address that `producer view` printed when it started.")

    def _refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "text/plain; charset=UTF-8")
        raise Finish(message + "\n")

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        messages = {
            400: "That address has a value that the viewer cannot use.",
            404: "There is no such page.",
            405: "The viewer only reads. Steer a run with `producer`.",
        }
        fault = "This is a fault in proofmill. The terminal that runs `producer view` has the details."
        self.write(error_page(f"Error {status_code}", messages.get(status_code, fault)))

    def number(self, name: str) -> int:
        text = self.get_argument(name, "") or "0"
        if not (text.isascii() and text.isdigit() and len(text) <= 10 and int(text) <= MAX_NUMBER):
            raise HTTPError(400)
        return int(text)

    async def answer(self, make: Callable[[], str | Json | bytes]) -> None:
        try:
            made = await asyncio.to_thread(make)
        except UserError as error:
            missing = isinstance(error, NotFound | NoDatabase)
            self.set_status(404 if missing else 503)
            made = error_page("Not found" if missing else "Cannot show this now", str(error))
        if isinstance(made, bytes):  # A file, which a browser is to save and never to show.
            self.set_header("Content-Type", "application/octet-stream")
            self.set_header("Content-Disposition", "attachment")
        self.write(made.encode(errors="replace") if isinstance(made, str) else made)


class RunsHandler(GuardedHandler):
    async def get(self) -> None:
        await self.answer(self.pages.runs)


class RunHandler(GuardedHandler):
    async def get(self, name: str) -> None:
        known_version = self.get_argument("have", None)
        await self.answer(lambda: self.pages.run(name, known_version))


class CallsHandler(GuardedHandler):
    async def get(self, name: str) -> None:
        try:
            order = CallOrder(self.get_argument("order", CallOrder.JOB))
        except ValueError:
            raise HTTPError(400) from None
        query = CallQuery(
            words=plain(self.get_argument("words", "")).split()[:MAX_WORDS],
            troubled=bool(self.number("troubled")),
            order=order,
            descending=bool(self.number("descending")),
            start=self.number("start"),
        )
        await self.answer(lambda: self.pages.calls(name, query))


class CallHandler(GuardedHandler):
    async def get(self, name: str) -> None:
        job = plain(self.get_argument("place", ""))[:500] or self.number("job")
        attempt = self.number("attempt")
        await self.answer(lambda: self.pages.call(name, job, attempt))


class ReplyHandler(GuardedHandler):
    async def get(self, name: str) -> None:
        place = plain(self.get_argument("place", ""))[:500]
        await self.answer(lambda: self.pages.reply(name, place))


class FileHandler(GuardedHandler):
    async def get(self, name: str, file_name: str) -> None:
        await self.answer(lambda: self.pages.file(name, file_name))


class OtherReportHandler(GuardedHandler):
    """Where findings link to the report in another run's folder."""

    def get(self, name: str) -> None:
        self.redirect(f"/runs/{name}")


class AssetHandler(GuardedHandler):
    def get(self, ending: str) -> None:
        self.set_header("Content-Type", f"text/{'css' if ending == 'css' else 'javascript'}; charset=UTF-8")
        self.write(str(assets().style if ending == "css" else assets().script))


class MissingHandler(GuardedHandler):
    def get(self) -> None:
        self.send_error(404)


async def serve(pages: Pages, sockets: list[socket.socket], access: str | Token) -> None:
    """Serves the viewer on these sockets until it is cancelled. `access` is a password or a token."""
    logging.getLogger("tornado.access").disabled = True
    run = r"/runs/([\w.-]+)"
    application = Application(
        [
            ("/", RunsHandler),
            (run, RunHandler),
            (f"{run}/calls", CallsHandler),
            (f"{run}/call", CallHandler),
            (f"{run}/reply", ReplyHandler),
            (f"{run}/files/([^/]+)", FileHandler),
            (r"/([\w.-]+)/report\.html", OtherReportHandler),
            (r"/viewer\.(css|js)", AssetHandler),
        ],
        default_handler_class=MissingHandler,
        pages=pages,
        access=access,
    )
    server = HTTPServer(application, max_body_size=MAX_BODY_BYTES)
    server.add_sockets(sockets)
    try:
        await asyncio.Event().wait()
    finally:
        server.stop()
        await server.close_all_connections()
