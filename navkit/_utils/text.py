"""Text as people save it, and the numbers in it."""

from __future__ import annotations

import codecs
import io
import json
import re
import reprlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats, Ints
from navkit.errors import InputError

_Scalar = TypeVar("_Scalar", bound=np.generic)

_WINDOWS_NAN = re.compile(r"[+-]?(1\.#(ind|qnan|snan|inf)0*|nan\(\w*\))", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!(?<=1\.#)(?i:ind|qnan|snan|inf)).*")  # else "1.#INF" would be read as 1
_SPACE = re.compile(r"\s")
# Ctrl-C is not heard within one call to `re`, `str` or NumPy, so those get so much at a time.
_CHARACTERS_AT_ONCE = 2**20
_ITEMS_AT_ONCE = 2**17


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("navkit", _as_windows_text)


def decode(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with line feeds alone between lines."""
    encoding = json.detect_encoding(data)
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, "navkit" if encoding.startswith("utf-8") else "strict")
    try:
        text = "".join(iter(partial(stream.read, _CHARACTERS_AT_ONCE), ""))
    except UnicodeDecodeError as error:
        raise InputError(f"it starts as {encoding[:6].upper()} text, but is damaged or cut off") from error
    if "\0" in text:
        raise InputError("it has zero bytes where text is expected: it is damaged, or not what its suffix says")
    return text.replace("\ufeff", "").removesuffix("\x1a")  # files joined with `cat` or `copy` have these


def narrowed(data: bytes) -> bytes:
    """UTF-16 or UTF-32 as UTF-8, for a format whose header may be followed by text or by binary data."""
    return data if json.detect_encoding(data).startswith("utf-8") else decode(data).encode()


def without_comments(text: str) -> str:
    """`text` with a space in place of each `#` and the rest of its line."""
    return "".join(_COMMENT.sub(" ", block) for block in blocks(text)) if "#" in text else text


def blocks(text: str) -> Iterator[str]:
    """Of whole lines, with their ends."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
        yield text[start:end]
        start = end


def lines_of(text: str) -> Iterator[str]:
    """A line feed at the very end starts no line."""
    return chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks(text))


def words_of(text: str) -> list[str]:
    words: list[str] = []
    start = 0
    while space := _SPACE.search(text, start + _CHARACTERS_AT_ONCE):
        words += text[start : space.start()].split()
        start = space.start()
    words += text[start:].split()
    return words


def floats_in(text: str) -> Floats:
    """All its words as numbers, without holding them all as words."""
    return np.concatenate([np.empty(0), *(floats(words_of(block)) for block in blocks(text))])


def floats(words: Sequence[str]) -> Floats:
    return _in_parts(_floats, words)


def integers(words: Sequence[str]) -> Ints:
    return _in_parts(_integers, words)


def _in_parts(parse: Callable[..., NDArray[_Scalar]], *columns: Sequence[object]) -> NDArray[_Scalar]:
    if len(columns[0]) <= _ITEMS_AT_ONCE:
        return parse(*columns)
    firsts = range(0, len(columns[0]), _ITEMS_AT_ONCE)
    return np.concatenate([parse(*(own[first : first + _ITEMS_AT_ONCE] for own in columns)) for first in firsts])


def _floats(words: Sequence[str]) -> Floats:
    try:
        return np.array(words, dtype=np.float64)
    except ValueError:
        return np.array([number(word) for word in words])


def _integers(words: Sequence[str]) -> Ints:
    try:
        return np.array(words, dtype=np.int64)
    except (ValueError, OverflowError):
        return np.array([_integer(word) for word in words], dtype=np.int64)


def number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        if _WINDOWS_NAN.fullmatch(word):
            return np.nan  # common in normals, where it does no harm
        hint = ": write decimals with a point, and put spaces between numbers" if "," in word else ""
        raise InputError(f"{reprlib.repr(word)} is not a number{hint}") from None


def _integer(word: str) -> int:
    value = number(word)
    if not value.is_integer() or abs(value) > 2**53:
        raise InputError(f"{reprlib.repr(word)} is not a usable whole number")
    return int(value)


def triples(lines: Sequence[str], line_numbers: Sequence[int], *, extra_columns: bool) -> Floats:
    """The three finite numbers that start each line, shape (n, 3). No line may be blank."""
    return _in_parts(partial(_triples, extra_columns=extra_columns), lines, line_numbers)


def _triples(lines: Sequence[str], line_numbers: Sequence[int], *, extra_columns: bool) -> Floats:
    if not lines:
        return np.empty((0, 3))
    try:
        table = np.loadtxt(lines, ndmin=2, comments=None, usecols=(0, 1, 2) if extra_columns else None)
    except ValueError:
        table = np.empty(0)  # the slow way below finds the line at fault
    if table.shape == (len(lines), 3) and np.isfinite(table).all():
        return table
    rows = []
    for line, line_number in zip(lines, line_numbers, strict=True):
        try:
            rows.append(_triple(line.split(), extra_columns))
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from None
    return np.array(rows)


def _triple(words: list[str], extra_columns: bool) -> Floats:
    row = floats(words[:3] if extra_columns else words)
    if len(row) != 3:
        raise InputError(f"expected 3 coordinates, found {len(row)}: the file is damaged or cut off")
    if not np.isfinite(row).all():
        raise InputError(f"a coordinate is NaN or infinite: {' '.join(words[:3])}")
    return row
