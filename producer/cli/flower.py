"""Flower, set up in this process: so it reads no flowerconfig.py, and no command line holds its password."""

import logging

import click
from flower.app import Flower
from flower.options import options
from flower.urls import settings as web_settings

from models.config.settings import Settings
from models.errors import UserError
from producer.cli.listening import listening, origin, password_for
from producer.fleet.broker import connect
from producer.stack.home import Home
from producer.viewer.access import USER, Token
from worker.transport.app import make_app

PASSWORD_VARIABLE = "PROOFMILL_FLOWER_PASSWORD"
TASK_COLUMNS = "name,state,args,result,received,runtime,worker"


def _broker_url(settings: Settings) -> str:
    if settings.broker_url:
        return settings.broker_url
    home = Home.of(settings)
    if not home.control.exists():
        raise UserError(
            "Nothing is running here to monitor. Start a run first, or set PROOFMILL_BROKER_URL for a fleet."
        )
    return home.broker_url


def serve_flower(address: str, port: int) -> None:
    password = password_for(address, PASSWORD_VARIABLE)
    url = _broker_url(settings := Settings.load())
    connect(url).close()
    options.address, options.port, options.tasks_columns = address, port, TASK_COLUMNS
    credentials = f"{USER}:{password or Token().secret}"
    options.basic_auth = [credentials]
    options.read_only = True  # Its controls would bypass the ledger; `producer cancel` does not.
    logging.getLogger("tornado.access").disabled = True
    flower = Flower(capp=make_app(url), options=options, **web_settings)
    with listening(address, port):
        flower.start_http_server()
    page = f"{origin(address, port)}/tasks"
    where = f"{page}, for the user {USER}" if password else page.replace("//", f"//{credentials}@")
    click.echo(f"Flower is at {where} (Ctrl-C stops it).")
    if not settings.broker_url:
        click.echo("Once this embedded stack ends, start Flower again to see a later run.")
        logging.getLogger("flower.events").disabled = True  # It would report that end over and over.
    try:
        flower.start()
    finally:
        flower.stop()
