"""Writes a file whole, or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from navkit.errors import FileError


def check_folder(file: Path) -> None:
    """To fail before the work whose result it is to hold."""
    if not os.path.isdir(file.parent):
        raise FileError(f"{file}: cannot be written: there is no folder {file.parent}")


@contextlib.contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """An empty draft beside the file, which takes its place if the block ends well."""
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".navkit-{uuid.uuid4().hex}.tmp")
    try:
        draft.touch(exist_ok=False)
        yield draft
        with draft.open("ab") as stream:
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise FileError(f"{file}: cannot be written: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
