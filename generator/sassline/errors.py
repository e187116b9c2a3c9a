"""The one exception that users see."""


class UserError(Exception):
    """Bad input or a missing tool. The command line prints the message as one line, with no traceback."""
