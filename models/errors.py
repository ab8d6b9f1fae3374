"""The one exception that is the user's to fix."""


class UserError(Exception):
    """A fault that the user can fix. It is shown as one line, which names both the cause and what to do."""
