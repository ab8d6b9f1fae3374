"""Asks a server of open models what it serves. No question makes the model run."""

import threading
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address
from urllib.parse import urlsplit

from requests.utils import get_environ_proxies, select_proxy

from worker.providers import http, storable_failures
from worker.providers.base import Access
from worker.providers.discovery.servers import SERVERS, Served

ANSWER_SECONDS = 30  # For all the questions together.


def on_this_machine(url: str) -> bool:
    """Whether requests to the address stay on the loopback interface."""
    if select_proxy(url, get_environ_proxies(url)):
        return False
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def ask(access: Access, name: str | None) -> Served:
    """The model of that name, or with None the only one. Raises `CallFailed` if the server does not say."""
    deadline = threading.Timer(ANSWER_SECONDS, access.stop.fire, [f"no answer in {ANSWER_SECONDS} s"])
    deadline.start()
    try:
        with storable_failures(access), http.well_formed(access):
            served = SERVERS[access.model.api](access, name)
    finally:
        deadline.cancel()
    if served.doubt or on_this_machine(access.base_url):
        return served
    return replace(served, doubt="the server is not reached over loopback")
