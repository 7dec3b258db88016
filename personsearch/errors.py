"""The error that users are meant to read."""


class InputError(ValueError):
    """Something given to personsearch cannot be used. The message names the cause and, where there is one, the fix."""
