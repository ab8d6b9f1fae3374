"""`producer flower`."""

import click


@click.command()
@click.option("--address", default="127.0.0.1", show_default=True, help="Any other needs a password.")
@click.option("--port", type=click.IntRange(1, 65535), default=5555, show_default=True)
def flower(address: str, port: int) -> None:
    """Serve Flower, Celery's web monitor, for the fleet or the running embedded stack.

    It asks for the user `proofmill` and PROOFMILL_FLOWER_PASSWORD. If that is not set, it makes up a
    password, which is in the address that it prints.

    \b
    Examples:
      producer flower
      PROOFMILL_FLOWER_PASSWORD=... producer flower --address 0.0.0.0
    """
    from producer.cli.flower import serve_flower

    serve_flower(address, port)
