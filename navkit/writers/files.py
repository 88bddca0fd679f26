"""Chooses a format by suffix, and writes a file whole or not at all."""

from __future__ import annotations

import contextlib
import os
import reprlib
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

from navkit.errors import FileError, InputError
from navkit.planning import Route
from navkit.writers.table import as_csv

WRITERS: dict[str, Callable[[Route], bytes]] = {".csv": as_csv}


def export(route: Route, path: str | os.PathLike[str]) -> None:
    """Writes a successful route. `.csv` has the columns x, y and z, in metres.

    Raises:
        InputError: The route is not `ok`, or the suffix is unknown.
        FileError: The file cannot be written. An earlier one is left as it was.
    """
    if not isinstance(route, Route):
        raise InputError(f"route must be a Route, as plan() returns, not {reprlib.repr(route)}")
    if not route.ok:
        raise InputError(f"route is {route.status.name}, and only a success can be exported: {route.message}")
    file = check_path(path)
    _write_whole(file, WRITERS[file.suffix.lower()](route))


def check_path(path: str | os.PathLike[str]) -> Path:
    """The path, if its folder exists and its suffix is one that `export` writes."""
    try:
        file = Path(path)
    except TypeError:
        raise InputError(f"path must be a str or a Path, not {reprlib.repr(path)}") from None
    if "\0" in str(file):
        raise InputError(f"path must not contain NUL, as {str(file)!r} does")
    if file.suffix.lower() not in WRITERS:
        raise InputError(f"{file}: cannot write {file.suffix or 'a file without a suffix'}: use {', '.join(WRITERS)}")
    if not os.path.isdir(file.parent):
        raise FileError(f"{file}: cannot be written: there is no folder {file.parent}")
    return file


def _write_whole(file: Path, content: bytes) -> None:
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".navkit-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise FileError(f"{file}: cannot be written: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
