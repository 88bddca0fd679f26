"""Text as people save it, and the numbers in it."""

from __future__ import annotations

import math
import re
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from navkit._utils.files import within
from navkit._utils.validate import Floats, Ints
from navkit.errors import InputError

_WINDOWS_NAN = re.compile(r"[+-]?(1\.#(ind|qnan|snan|inf)0*|nan\(\w*\))", re.IGNORECASE)
_COMMENT = re.compile(r"#(?!(?<=1\.#)(?i:ind|qnan|snan|inf)).*")  # else "1.#INF" would be read as 1
_BLOCK_CHARACTERS = 2**20


def decode(data: bytes) -> str:
    """Decodes UTF-8, Windows-1252, or UTF-16 or UTF-32 with a byte order mark, and ends lines with a line feed."""
    text = _as_text(data)
    if "\0" in text:
        raise InputError(
            "it has zero bytes where text is expected: it is damaged, is not what its suffix says, "
            "or must be saved as UTF-8"
        )
    if "\r" in text:  # which is far quicker to look for than two characters
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").removesuffix("\x1a")  # files joined with `cat` or `copy` have these


def preview(data: bytes, size: int = 2**16) -> str:
    """Decodes the first `size` bytes of a file that may be binary, to look for a keyword in them."""
    return _as_text(data[:size])


def _as_text(data: bytes) -> str:
    from bs4 import UnicodeDammit

    # Latin-1 takes any bytes, so the library never goes on to guess.
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def without_comments(text: str) -> str:
    """Puts a space in place of each `#` and the rest of its line."""
    return _COMMENT.sub(" ", text) if "#" in text else text


class Line(NamedTuple):
    number: int  # from 1
    start: int
    text: str


def lines(text: str) -> Iterator[Line]:
    """Yields the lines one by one, for a caller that needs only the first of a long text."""
    for number, match in enumerate(re.finditer(r"^.*$", text, re.MULTILINE), 1):
        yield Line(number, match.start(), match[0])


def blocks(text: str) -> Iterator[str]:
    """Yields whole lines, about a megabyte at a time, so that a long text is never held as words all at once."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(text)
        yield text[start:end]
        start = end


def binary_header(data: bytes) -> tuple[list[list[str]], int]:
    """Splits the lines above the line "data" into words, without comments. Also returns the offset after that line."""
    lines: list[list[str]] = []
    start = 0
    while (end := data.find(b"\n", start)) >= 0:
        words = data[start:end].partition(b"#")[0].decode("latin-1").lower().split()
        start = end + 1
        if words[:1] == ["data"]:
            return lines, start
        lines.append(words or [""])
    raise InputError("its header has no line 'data': it is damaged or cut off")


def floats_in(text: str) -> Floats:
    """Parses all the words of a text as numbers."""
    return np.concatenate([np.empty(0), *(_floats_in(block) for block in blocks(text) if not block.isspace())])


def _floats_in(block: str) -> Floats:
    try:
        return np.loadtxt([block.replace("\n", " ")], comments=None, ndmin=1)
    except ValueError:
        return floats(block.split())


def floats(words: Sequence[str]) -> Floats:
    try:
        return np.array(words, dtype=np.float64)
    except ValueError:
        return np.array([number(word) for word in words])


def integers(words: Sequence[str]) -> Ints:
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


def plain(value: float) -> str:
    """Writes a number to nine decimals at most, without an exponent or a needless point."""
    return f"{value:z.9f}".rstrip("0").rstrip(".")


def _integer(word: str) -> int:
    value = number(word)
    if not value.is_integer() or abs(value) > 2**53:
        raise InputError(f"{reprlib.repr(word)} is not a usable whole number")
    return int(value)


def triples(lines: Sequence[str], line_numbers: Sequence[int], *, extra_columns: bool) -> Floats:
    """Parses the three finite numbers that start each line, shape (n, 3). No line may be blank."""
    if not lines:
        return np.empty((0, 3))
    with suppress(ValueError):  # the slow way below finds the line at fault
        table = np.loadtxt(lines, ndmin=2, comments=None, usecols=(0, 1, 2) if extra_columns else None)
        if table.shape == (len(lines), 3) and np.isfinite(table).all():
            return table
    rows = []
    for line, line_number in zip(lines, line_numbers, strict=True):
        words = line.split()[:3] if extra_columns else line.split()
        with within(f"line {line_number}"):
            rows.append([number(word) for word in words])
            if len(words) != 3:
                raise InputError(f"expected 3 coordinates, found {len(words)}: the file is damaged or cut off")
            if not all(map(math.isfinite, rows[-1])):
                raise InputError(f"a coordinate is NaN or infinite: {' '.join(words)}")
    return np.array(rows)
