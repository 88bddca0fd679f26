"""Checks a path before its file is read, and names the file in whatever then goes wrong."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from navkit._utils.files import as_path
from navkit.errors import FileError, InputError


@contextmanager
def opening(
    path: str | os.PathLike[str], suffixes: Collection[str], functions: Mapping[str, Sequence[str]] | None = None
) -> Iterator[Path]:
    """Yields the file if it is worth reading. Within, a reader raises `InputError` with the cause alone.

    `functions` names, for some other suffixes, the functions that the user should have called.
    """
    file = as_path(path)
    try:
        _check_file(file, suffixes, functions or {})
        with np.errstate(over="ignore", invalid="ignore"):  # what overflows is refused as not finite
            yield file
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


def _check_file(file: Path, suffixes: Collection[str], functions: Mapping[str, Sequence[str]]) -> None:
    status, suffix = file.stat(), file.suffix.lower()
    if stat.S_ISDIR(status.st_mode):
        raise FileError("it is a directory, not a file")
    if suffix not in suffixes:
        if suffix in functions:
            raise InputError(f"a {suffix} file is for another function: use {', or '.join(functions[suffix])}")
        problem = f"the suffix {file.suffix!r} is unknown" if suffix else "it has no suffix to tell its format"
        raise InputError(f"{problem}; navkit reads {', '.join(sorted(suffixes))}")
    if stat.S_ISREG(status.st_mode):  # a pipe can be read only once
        with file.open("rb") as stream:
            start = stream.read(4096)
        if len(start) == status.st_size and not start.strip():
            raise InputError("it is empty")
        if start.startswith(b"version https://git-lfs"):
            raise InputError("it is a Git LFS pointer: fetch the file itself with `git lfs pull`")
