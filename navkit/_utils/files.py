"""Checks paths, names the file in whatever goes wrong with it, and writes files whole or not at all."""

from __future__ import annotations

import contextlib
import os
import re
import reprlib
import shutil
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from navkit.errors import FileError, InputError, WriteError

_drafts: ContextVar[dict[Path, Path] | None] = ContextVar("drafts", default=None)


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
    """Refuses a file that cannot be written, before the work whose result it is to hold."""
    if not os.path.isdir(file.parent):
        raise FileError(f"{file}: cannot be written: there is no folder {file.parent}")
    if os.path.isdir(file):
        raise FileError(f"{file}: cannot be written: it is a directory")


def numbered(file: Path, count: int) -> list[Path]:
    """Names a series after a file: field-01.kmz and so on. DJI's apps refuse a name with `_` or a second dot."""
    digits = max(2, len(str(count)))
    return [file.with_stem(f"{file.stem}-{number:0{digits}}") for number in range(1, count + 1)]


def series_of(file: Path) -> list[Path]:
    """Lists the files that are there of a series that `numbered` names."""
    pattern = re.compile(rf"{re.escape(file.stem)}-[0-9]{{2,3}}{re.escape(file.suffix)}")
    return sorted(each for each in file.parent.glob("*") if pattern.fullmatch(each.name))


@contextlib.contextmanager
def together() -> Iterator[dict[Path, Path]]:
    """Holds back what `replacing` writes in the block, to put all in place or none. Yields each file's draft."""
    if (drafts := _drafts.get()) is not None:
        yield drafts
        return
    token = _drafts.set(drafts := {})
    try:
        yield drafts
        _put_all_in_place(drafts)
    finally:
        _drafts.reset(token)
        _remove(drafts.values())


@contextlib.contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields an empty draft beside the file, which takes its place if the block ends well."""
    with together() as drafts, writing(file):
        if file in drafts:
            raise InputError(f"{file} would be written twice: choose another name")
        draft = _temporary_beside(file)
        try:
            draft.touch(exist_ok=False)
            yield draft
            with draft.open("ab") as stream:
                os.fsync(stream.fileno())
            drafts[file] = draft
        except BaseException:
            _remove([draft])
            raise


def _put_all_in_place(drafts: Mapping[Path, Path]) -> None:
    """Moves the earlier files aside before any new one appears, so that even a crash leaves no mix of the two."""
    targets = {file: Path(os.path.realpath(file)) for file in drafts}
    earlier = {file: _temporary_beside(file) for file in drafts if len(drafts) > 1 and targets[file].is_file()}
    with contextlib.ExitStack() as undo:
        for file, aside in earlier.items():
            with writing(file):
                shutil.copymode(file, drafts[file])
                targets[file].replace(aside)
            undo.callback(_put_back, aside, targets[file])
        for file, draft in drafts.items():
            if not os.path.lexists(targets[file]):
                undo.callback(_remove, [targets[file]])
            with writing(file):
                put_in_place(draft, file)
        undo.pop_all()
    _remove(earlier.values())


def _put_back(aside: Path, file: Path) -> None:
    try:
        aside.replace(file)
    except OSError as error:
        raise WriteError(f"{file}: cannot be written, and the earlier file is now {aside}: {error.strerror}") from error


def _temporary_beside(file: Path) -> Path:
    return Path(os.path.realpath(file)).with_name(f".navkit-{uuid.uuid4().hex}.tmp")


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with contextlib.suppress(OSError):
            file.unlink()


@contextlib.contextmanager
def writing(file: Path) -> Iterator[None]:
    """Names the file in an error of the system."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"{file}: cannot be written: {error.strerror or error}") from error


def put_in_place(draft: Path, file: Path) -> None:
    target = Path(os.path.realpath(file))
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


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
        known = ", ".join(sorted(suffixes))
        if suffix in functions:
            others = ", or ".join(functions[suffix])
            raise InputError(f"a {suffix} file does not belong here: use {others}. Here navkit reads {known}")
        problem = f"the suffix {file.suffix!r} is unknown" if suffix else "it has no suffix to tell its format"
        raise InputError(f"{problem}; navkit reads {known}")
    if stat.S_ISREG(status.st_mode):  # a pipe can be read only once
        with file.open("rb") as stream:
            start = stream.read(4096)
        if len(start) == status.st_size and not start.strip():
            raise InputError("it is empty")
        if start.startswith(b"version https://git-lfs"):
            raise InputError("it is a Git LFS pointer: fetch the file itself with `git lfs pull`")
