"""Who may read the viewer: this machine, or whoever has the password."""

import base64
import hmac
from contextlib import suppress
from ipaddress import ip_address

USER = "proofmill"
PASSWORD_VARIABLE = "PROOFMILL_VIEW_PASSWORD"


def is_local(address: str) -> bool:
    with suppress(ValueError):
        return ip_address(address.strip("[]")).is_loopback
    return address == "localhost"


def has_password(authorization: str, password: str) -> bool:
    """Whether a request's Authorization header names the user and this password."""
    expected = base64.b64encode(f"{USER}:{password}".encode())
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "basic" and hmac.compare_digest(given.encode(), expected)
