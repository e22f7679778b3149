"""The errors that users see as one line."""


class PhotaleError(Exception):
    """The work cannot be done; the message names the cause. The command line exits with 1."""


class UsageError(PhotaleError):
    """The request itself is wrong. The command line exits with 2."""
