"""Writes a file whole, or not at all."""

from __future__ import annotations

import contextlib
import os
import reprlib
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from navkit.errors import FileError, InputError


def as_path(path: str | os.PathLike[str]) -> Path:
    """Checks that a user's argument can be a path."""
    try:
        file = Path(path)
    except TypeError:
        raise InputError(f"path must be a str or a Path, not {reprlib.repr(path)}") from None
    if "\0" in str(file):
        raise InputError(f"path must not contain a zero byte (NUL), as {str(file)!r} does")
    return file


def check_folder(file: Path) -> None:
    """To fail before the work whose result it is to hold."""
    if not os.path.isdir(file.parent):
        raise FileError(f"{file}: cannot be written: there is no folder {file.parent}")
    if os.path.isdir(file):
        raise FileError(f"{file}: cannot be written: it is a directory")


@contextlib.contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """An empty draft beside the file, which takes its place if the block ends well."""
    draft = Path(os.path.realpath(file)).with_name(f".navkit-{uuid.uuid4().hex}.tmp")
    try:
        with writing(file):
            draft.touch(exist_ok=False)
            yield draft
            with draft.open("ab") as stream:
                os.fsync(stream.fileno())
            put_in_place(draft, file)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def writing(file: Path) -> Iterator[None]:
    """Names the file in an error of the system."""
    try:
        yield
    except OSError as error:
        raise FileError(f"{file}: cannot be written: {error.strerror or error}") from error


def put_in_place(draft: Path, file: Path) -> None:
    target = Path(os.path.realpath(file))
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)
