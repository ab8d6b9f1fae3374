"""`producer view`."""

import json

import click

from producer.cli.options import as_json, run_argument


@click.command()
@run_argument
@click.option("--address", default="127.0.0.1", show_default=True, help="Any other needs a password.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 picks a free one."
)
@click.option("--open", "show", is_flag=True, help="Open it in your browser.")
@as_json
def view(run: str | None, address: str, port: int, show: bool, as_json: bool) -> None:
    """Serve the runs to a browser, live and read-only.

    It prints the address of the list of runs, or of RUN, with a token that keeps this machine's other users
    out. With PROOFMILL_VIEW_PASSWORD set, it asks for the user `proofmill` and that password instead.

    \b
    Examples:
      producer view --open
      PROOFMILL_VIEW_PASSWORD=... producer view --address 0.0.0.0
    """
    import asyncio
    import signal
    from contextlib import nullcontext, suppress

    from tornado.netutil import bind_sockets

    from models.config.settings import Settings
    from models.store.schema import NoDatabase
    from producer.cli.listening import listening, opened_in_browser, origin, password_for
    from producer.viewer.access import PASSWORD_VARIABLE, USER, Token
    from producer.viewer.pages import Pages
    from producer.viewer.server import serve

    password = password_for(address, PASSWORD_VARIABLE)
    pages = Pages(Settings.load())
    with suppress(NoDatabase):
        pages.database()
    path = f"/runs/{pages.find(run).id}" if run else "/"
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A script's `&` starts it with that ignored.
    with listening(address, port):
        sockets = bind_sockets(port, address)
    access = password or Token()
    url = origin(address, sockets[0].getsockname()[1]) + path
    url += f"?token={access.secret}" if isinstance(access, Token) else ""
    login = f", for the user {USER}" if password else ""
    click.echo(json.dumps({"url": url}) if as_json else f"The viewer is at {url}{login} (Ctrl-C stops it).")
    with opened_in_browser(url) if show else nullcontext():
        asyncio.run(serve(pages, sockets, access))
