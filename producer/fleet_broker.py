"""A producer's and a worker's direct word with a fleet's broker: is it there, and whose is it?"""

from urllib.parse import urlsplit

import redis

from models.errors import UserError

CONNECT_SECONDS = 4
# Producers leave their database's identity here, so that a worker on another database can say so.
DATABASE_KEY = "proofmill:database"
DATABASE_KEY_SECONDS = 3600


def masked(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{':***@' if '@' in url else ''}{url.rpartition('@')[2].split('://')[-1].split('?')[0]}"


def connect(url: str) -> redis.Redis:
    try:
        client = redis.Redis.from_url(
            url.replace("redis+socket://", "unix://", 1),
            socket_connect_timeout=CONNECT_SECONDS,
            socket_timeout=CONNECT_SECONDS,
            retry=None,
        )
        client.ping()
    except (ValueError, TypeError):
        raise UserError(
            "PROOFMILL_BROKER_URL must be like redis://:PASSWORD@HOST:6379/0, or rediss://."
        ) from None
    except redis.RedisError as error:
        raise UserError(
            f"Cannot use the broker {masked(url)}: {str(error).rstrip('.')}. "
            "Check PROOFMILL_BROKER_URL and the server."
        ) from None
    return client


def claim_broker(url: str, database_id: str) -> None:
    with connect(url) as client:
        client.set(DATABASE_KEY, database_id, ex=DATABASE_KEY_SECONDS)


def serves_another_database(client: redis.Redis, database_id: str) -> bool:
    return client.get(DATABASE_KEY) not in (None, database_id.encode())
