"""The exceptions that navkit raises. Finding no route is a result, never an exception."""


class NavkitError(Exception):
    """Base of every error that navkit raises for misuse or unreadable input.

    Examples:
        >>> try:
        ...     nk.read("absent.obj")
        ... except nk.NavkitError as error:
        ...     print(type(error).__name__)
        FileError
    """


class InputError(NavkitError, ValueError):
    """An argument, or the content of a file, cannot be used. The message names it.

    Examples:
        >>> nk.Sphere((0, 0, 0), radius=-1)
        Traceback (most recent call last):
        navkit.errors.InputError: radius must be above 0, not -1
    """


class TooLongError(InputError):
    """A mission needs more items than its autopilot holds, or more than its battery. Sorties may do instead."""

    def __init__(self, message: str, items: int | None = None, battery: float | None = None) -> None:
        super().__init__(message)
        self.items, self.battery = items, battery  # that it needs, as far as they were measured


class LowReturnError(InputError):
    """A mission's failsafe return is not clear, and would be at another height."""

    def __init__(self, message: str, safe_height: float | None = None) -> None:
        super().__init__(message)
        self.safe_height = safe_height


class FileError(NavkitError, OSError):
    """A file cannot be opened, read or written. The message names it.

    Examples:
        >>> nk.read("absent.obj")
        Traceback (most recent call last):
        navkit.errors.FileError: cannot read absent.obj: No such file or directory
    """


class WriteError(FileError):
    """The system refused to write a file. Its error is the `__cause__`. Users catch this as a `FileError`."""


class MissingExtraError(NavkitError, ImportError):
    """An optional library is not installed. The message gives the command.

    Examples:
        >>> import sys
        >>> from pathlib import Path
        >>> from unittest.mock import patch
        >>> _ = Path("terrain.tif").write_bytes(b"II*")
        >>> with patch.dict(sys.modules, rasterio=None):  # as if it were not installed
        ...     nk.read("terrain.tif")  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        navkit.errors.MissingExtraError: ... needs rasterio, of the geo extra: run pip install '.[geo]' ...
    """


class NavkitWarning(UserWarning):
    """An input was used, but may not be what its user takes it for.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings(action="error", category=nk.NavkitWarning):
        ...     nk.Terrain([[-9999, 5], [6, 7]], (0, 0), 10)  # doctest: +ELLIPSIS
        Traceback (most recent call last):
        navkit.errors.NavkitWarning: ... -9999, which is taken for no data: they are blocked
    """
