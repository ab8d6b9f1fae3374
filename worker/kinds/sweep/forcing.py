"""Budget forcing: what the second call hands back of a first call that the budget has cut."""

from models.exchange import Reply

WRAP_UP = "\n\nMy time to think is up, so I will answer now."


def handed_back(reply: Reply) -> str:
    """The thought, with a closing sentence unless it had finished and the answer had begun."""
    if reply.reasoning.strip() and reply.text.strip():
        return reply.reasoning
    return (reply.reasoning.strip() or reply.text) + WRAP_UP
