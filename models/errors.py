"""The one exception that is the user's to mend."""


class UserError(Exception):
    """A fault that the user can mend. It is shown as one line, which names both the cause and the cure."""
