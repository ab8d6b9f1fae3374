"""How a call's messages are shown: their headings and their texts."""

from collections.abc import Iterable

from models.exchange import Message


def headings(roles: Iterable[str]) -> list[str]:
    """One for each message. From the first reply on they are numbered, since the roles repeat."""
    found, replied = [], False
    for number, role in enumerate(roles, 1):
        replied = replied or role == "assistant"
        found.append(f"Turn {number} ({role})" if replied else f"Prompt ({role})")
    return found


def with_pictures(message: Message) -> str:
    """A message's text, and a line for each of its pictures."""
    if not message.pictures:
        return message.content
    lines = (f"[Image: {each.caption}, {each.width} by {each.height} pixels]" for each in message.pictures)
    return "\n\n".join(filter(None, (message.content, *lines)))
