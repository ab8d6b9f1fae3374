"""Consoles on which text from users and models stays text."""

from rich.console import Console

from models.printable import plain as plain

SIMULATED = "SIMULATED: scripted replies and play money, no evidence about any real model"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    line = line if len(line) <= limit else line[: limit - 1] + "…"
    return line if line.isprintable() else plain(line)


def console(*, stderr: bool = False) -> Console:
    """A console with markup off, so that `[a, b]` prints as written. Style with `rich.text.Text`."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
