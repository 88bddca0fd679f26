"""The exceptions that navkit raises. Finding no route is a result, never an exception."""


class NavkitError(Exception):
    """Base of every error that navkit raises for misuse or unreadable input."""


class InputError(NavkitError, ValueError):
    """An argument, or the content of a file, cannot be used. The message names it."""


class FileError(NavkitError, OSError):
    """A file cannot be opened, read or written. The message names it."""


class MissingExtraError(NavkitError, ImportError):
    """An optional library is not installed. The message gives the command."""


class NavkitWarning(UserWarning):
    """An input was used, but may not be what its user takes it for."""
