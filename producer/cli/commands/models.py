"""`producer models`."""

import json

import click

from producer.cli.options import as_json


@click.command()
@as_json
def models(as_json: bool) -> None:
    """List the models, with their efforts, prices and keys.

    Keys and programs are looked for on this machine; no model is called.

    \b
    Examples:
      producer models
      producer models --json
    """
    from producer.cli.views.models import describe, show
    from producer.context import Context

    listing = describe(Context.load().config)
    if as_json:
        click.echo(json.dumps(listing))
    else:
        show(listing)
