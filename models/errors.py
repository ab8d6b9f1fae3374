"""The one exception that is the user's to mend."""


class UserError(Exception):
    """Shown as one line with no traceback, so the message names both the cause and the cure."""
