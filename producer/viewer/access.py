"""Who may read the viewer: whoever has the token of its printed address, or else the password."""

import base64
import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address

USER = "proofmill"
PASSWORD_VARIABLE = "PROOFMILL_VIEW_PASSWORD"


@dataclass(frozen=True)
class Token:
    """What stands in for a password that the user has not set. It lasts as long as the process."""

    secret: str = field(default_factory=secrets.token_hex, repr=False)

    def matches(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self.secret.encode())


def is_local(address: str) -> bool:
    with suppress(ValueError):
        return ip_address(address.strip("[]")).is_loopback
    return address == "localhost"


def has_password(authorization: str, password: str) -> bool:
    """Whether a request's Authorization header names the user and this password."""
    expected = base64.b64encode(f"{USER}:{password}".encode())
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "basic" and hmac.compare_digest(given.encode(), expected)
