"""`producer doctor`."""

import click

from producer.cli.options import as_json


@click.command()
@as_json
def doctor(as_json: bool) -> int:
    """Check the broker, database, schema, workers, keys, sandbox and prices, and name each cure.

    It makes no model call and changes nothing. The exit code is 1 if a check fails.
    """
    from producer.cli.doctor import report

    return report(as_json=as_json)
