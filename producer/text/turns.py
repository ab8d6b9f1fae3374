"""The headings under which a call's messages are shown."""

from collections.abc import Iterable


def headings(roles: Iterable[str]) -> list[str]:
    """One for each message. From the first reply on they are numbered, since the roles repeat."""
    found, replied = [], False
    for number, role in enumerate(roles, 1):
        replied = replied or role == "assistant"
        found.append(f"Turn {number} ({role})" if replied else f"Prompt ({role})")
    return found
