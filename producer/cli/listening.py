"""What the commands that serve HTTP share: the password's guard, a port's failure, and their address."""

import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import NamedTemporaryFile

from models.config.settings import environment
from models.errors import UserError
from producer.viewer.access import is_local


def password_for(address: str, variable: str) -> str | None:
    """The password in `variable`. Only an address of this machine alone may go without one."""
    password = environment().get(variable)
    if not password and not is_local(address):
        raise UserError(f"--address {address} is open to other machines. Set {variable} first.")
    return password


@contextmanager
def listening(address: str, port: int, flag: str = "--address") -> Iterator[None]:
    """Turns a failure to bind into a message. `flag` is the option that gave the address."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot listen on {address}:{port}: {error.strerror}. Choose another {flag} or --port."
        ) from None


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """Opens an address by way of a private file, since every user can read a browser's command line."""
    with NamedTemporaryFile("w", encoding="utf-8", prefix="proofmill-view-", suffix=".html") as page:
        page.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(url)}">\n')
        page.flush()
        # A browser in the terminal would hold this thread, and wait for a page that never comes.
        threading.Thread(target=webbrowser.open, args=[Path(page.name).as_uri()], daemon=True).start()
        yield


def origin(address: str, port: int) -> str:
    """A URL without its path. An IPv6 address stands in brackets."""
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
