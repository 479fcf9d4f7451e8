"""The error for input that cannot be used."""


class InputError(ValueError):
    """Input that heterogene refuses. The message names the cause and, if there is one, the fix."""
