"""Consoles on which text from users and models stays text."""

import re

from rich.console import Console

SIMULATED = "SIMULATED: scripted replies and play money, no evidence about any real model"

# Control characters other than newline and tab, undecodable bytes, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    line = line if len(line) <= limit else line[: limit - 1] + "…"
    return line if line.isprintable() else plain(line)


def console(*, stderr: bool = False) -> Console:
    """A console with markup off, so that `[a, b]` prints as written. Style with `rich.text.Text`."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)
