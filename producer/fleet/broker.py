"""Checks of a fleet's broker, for producers and workers: is it there, and which database does it serve?"""

import re
from urllib.parse import urlsplit

import redis

from models.errors import UserError

CONNECT_SECONDS = 4  # Per address, and a host often has two: an outage is reported within 10 s.
# Producers leave their database's identity here, so that a worker on another database can say so.
DATABASE_KEY = "proofmill:database"
# A password with a bare / ? # or ; would be read as part of the address, and be repeated in errors.
_WELL_FORMED = re.compile(r"(rediss?|redis\+socket)://([^/?#;]*@)?[^@;]+")
_MALFORMED = (
    "PROOFMILL_BROKER_URL must be like redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS. "
    "In a password, write / ? # ; as %2F %3F %23 %3B."
)


def masked(url: str) -> str:
    parts = urlsplit(url)
    _, at, address = parts.netloc.rpartition("@")
    return f"{parts.scheme}://{at and ':***@'}{address}{parts.path}"


def connect(url: str) -> redis.Redis:
    if not _WELL_FORMED.fullmatch(url):
        raise UserError(_MALFORMED)
    try:
        client = redis.Redis.from_url(
            url.replace("redis+socket://", "unix://", 1),
            socket_connect_timeout=CONNECT_SECONDS,
            socket_timeout=CONNECT_SECONDS,
            retry=None,
        )
        client.ping()
    except (ValueError, TypeError):
        raise UserError(_MALFORMED) from None
    except redis.RedisError as error:
        cure = "Check PROOFMILL_BROKER_URL and the server."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            cure = "For a private authority, add ?ssl_ca_certs=FILE to PROOFMILL_BROKER_URL."
        cause = "the password is wrong or missing" if isinstance(error, redis.AuthenticationError) else error
        raise UserError(f"Cannot use the broker {masked(url)}: {str(cause).rstrip('.')}. {cure}") from None
    return client


def _write(url: str, key: str, value: str, seconds: int | None = None) -> None:
    with connect(url) as client:
        try:
            client.set(key, value, ex=seconds)
        except redis.RedisError as error:
            full = isinstance(error, redis.OutOfMemoryError)
            cure = "Raise its maxmemory, or free some." if full else "Check the server."
            raise UserError(f"Cannot write to the broker {masked(url)}: {error} {cure}") from None


def check_writable(url: str) -> None:
    _write(url, "proofmill:trial", "", 1)


def claim_broker(url: str, database_id: str) -> None:
    _write(url, DATABASE_KEY, database_id)


def serves_another_database(client: redis.Redis, database_id: str) -> bool:
    return client.get(DATABASE_KEY) not in (None, database_id.encode())
