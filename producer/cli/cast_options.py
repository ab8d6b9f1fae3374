"""The options that say which model plays which role. Only click is imported, to keep `--help` quick."""

import click

from producer.cli.options import Command

CAST_OPTIONS = [
    click.Option(["--model"], metavar="MODEL", help="The model for every role that is given no other."),
    click.Option(
        ["--role", "roles"],
        metavar="ROLE=MODEL",
        multiple=True,
        help="A role's model, or several with commas, which its seats take in turn. Repeatable.",
    ),
    click.Option(
        ["--effort", "efforts"],
        metavar="[ROLE=]EFFORT",
        multiple=True,
        help="Reasoning effort, for all roles or one. Repeatable.",
    ),
    click.Option(
        ["--max-tokens", "caps"],
        metavar="[ROLE=]N",
        multiple=True,
        help="Output cap of a call, for all roles or one. Repeatable.",
    ),
    click.Option(["--profile"], metavar="NAME", help="A named set of models, efforts and caps."),
]


def cast_options(command: Command) -> Command:
    """Adds `CAST_OPTIONS`, whose values arrive as keyword arguments for `casting.choose`."""
    vars(command).setdefault("__click_params__", []).extend(reversed(CAST_OPTIONS))
    return command
