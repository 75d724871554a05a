"""The one exception for mistakes that a user can mend."""


class InputError(ValueError):
    """Bad data, settings or paths. The command line prints the message without a traceback."""
