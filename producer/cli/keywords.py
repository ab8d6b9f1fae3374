"""Runs a command whose flags come as Python keywords, in a JSON object on standard input.

The Python client calls this, so that only click needs to know how each flag is written.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches

import click

from producer.cli.main import START_ONCE, main, producer

UNOFFERED = {"json", "detach", "progress_file", "self_check", "problem"}  # The client sets or replaces these.


def options_of(command: click.Command) -> dict[str, click.Option]:
    """The options of a command that the client offers, by keyword."""
    named = {
        option.opts[0].removeprefix("--").replace("-", "_"): option
        for option in command.params
        if isinstance(option, click.Option)
    }
    return {name + "_" * (name == "from"): option for name, option in named.items() if name not in UNOFFERED}


def _words(option: click.Option, value: object) -> list[str]:
    flag = option.opts[0]
    if option.is_flag:
        if not isinstance(value, bool):
            raise click.UsageError(f"{flag} takes True or False, not {value!r}")
        return [flag] if value else option.secondary_opts
    if isinstance(value, dict):
        value = [f"{name}={','.join(map(str, v)) if isinstance(v, list) else v}" for name, v in value.items()]
    values = list(map(str, value if isinstance(value, list) else [value]))
    return [f"{flag}={each}" for each in (values if option.multiple else [",".join(values)])]


def command_line(name: str, arguments: list[object], keywords: Mapping[str, object]) -> Iterator[str]:
    """The words of the command, which detaches its run and prints JSON. None stands for what is left out."""
    command = producer.get_command(click.Context(producer), name)
    assert command is not None
    options, flags = options_of(command), {flag for option in command.params for flag in option.opts}
    yield name
    for keyword, value in keywords.items():
        if keyword not in options:
            near = "".join(f". Did you mean {each}?" for each in get_close_matches(keyword, options, 1))
            raise click.UsageError(f"There is no keyword {keyword} for {name}{near}")
        yield from [] if value is None else _words(options[keyword], value)
    yield from flags & ({"--detach"} if "format" in keywords else {"--detach", "--json"})
    yield from ["--", *(str(argument) for argument in arguments if argument is not None)]


if __name__ == "__main__":
    request = json.load(sys.stdin)
    fresh = request["keywords"].pop("fresh", None)
    try:
        sys.argv[1:] = command_line(request["command"], request["arguments"], request["keywords"])
    except click.UsageError as error:
        click.echo(json.dumps({"error": error.message}))
        sys.exit(error.exit_code)
    main(START_ONCE if fresh is False else None)
