"""Checks a path before its file is read, and names the file in whatever then goes wrong."""

from __future__ import annotations

import os
import reprlib
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from navkit.errors import FileError, InputError

# For a file that was handed to the wrong function.
_OTHER_READERS = {
    ".geojson": "read_fences for its zones, or read_waypoints for its places",
    ".kml": "read_fences for its zones",
    ".kmz": "read_fences for its zones",
    ".nav": "load",
    ".plan": "read_mission, read_waypoints or read_fences",
    ".waypoints": "read_mission or read_waypoints",
}


@contextmanager
def opening(path: str | os.PathLike[str], suffixes: Collection[str]) -> Iterator[tuple[Path, str]]:
    """The file and its suffix in lower case. Within, a reader raises `InputError` with the cause alone."""
    try:
        file = Path(path)
    except TypeError:
        raise InputError(f"path must be a str or a Path, not {reprlib.repr(path)}") from None
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is refused as not finite
            yield file, _checked_suffix(file, suffixes)
    except InputError as error:
        raise InputError(f"cannot read {file}: {error}") from error.__cause__
    except OSError as error:
        raise FileError(f"cannot read {file}: {error.strerror or error}") from error
    except RecursionError:
        raise InputError(f"cannot read {file}: its content is nested too deeply") from None


@contextmanager
def within(part: str) -> Iterator[None]:
    """Names the part of a file that an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{part}: {error}") from error.__cause__


def _checked_suffix(file: Path, suffixes: Collection[str]) -> str:
    """The suffix of a file that is worth handing to a reader."""
    if "\0" in str(file):
        raise InputError("a path cannot hold a zero byte")
    status, suffix = file.stat(), file.suffix.lower()
    if stat.S_ISDIR(status.st_mode):
        raise FileError("it is a directory, not a file")
    if suffix not in suffixes:
        if suffix in _OTHER_READERS:
            raise InputError(f"a {suffix} file is for another function: use {_OTHER_READERS[suffix]}")
        problem = f"the suffix {file.suffix!r} is unknown" if suffix else "it has no suffix to tell its format"
        raise InputError(f"{problem}; navkit reads {', '.join(sorted(suffixes))}")
    if stat.S_ISREG(status.st_mode):  # a pipe can be read only once
        with file.open("rb") as stream:
            start = stream.read(4096)
        if len(start) == status.st_size and not start.strip():
            raise InputError("it is empty")
        if start.startswith(b"version https://git-lfs"):
            raise InputError("it is a Git LFS pointer: fetch the file itself with `git lfs pull`")
    return suffix
