"""LZF decompression, as PCD files need it."""

from __future__ import annotations

import importlib

from navkit.errors import InputError

_MAX_RATIO = 88  # three bytes stand for at most 264


def decompress(packed: bytes, size: int) -> bytes:
    """The `size` bytes in `packed`. The `geo` extra has a far quicker decoder, but a robot's map must not need it."""
    try:
        decoder = importlib.import_module("lzf").decompress
    except ImportError:
        decoder = _decoded
    try:
        raw: bytes | None = decoder(packed, size) if size <= _MAX_RATIO * len(packed) else None
    except (ValueError, IndexError):
        raw = None
    if raw is None or len(raw) != size:
        raise InputError(f"its compressed data is damaged: it does not unpack to the {size} bytes that it declares")
    return raw


def _decoded(packed: bytes, size: int) -> bytes | None:
    raw, at, end = bytearray(), 0, len(packed)
    while at < end and len(raw) < size:
        control = packed[at]
        if control < 32:  # that many bytes as they are, and one more
            raw += packed[at + 1 : at + control + 2]
            at += control + 2
            continue
        length = (control >> 5) + 2
        if length == 9:
            at += 1
            length += packed[at]
        back = ((control & 31) << 8) + packed[at + 1] + 1
        at += 2
        start = len(raw) - back
        if start < 0:
            return None
        # A copy that runs into its own output repeats it.
        raw += raw[start : start + length] if length <= back else (raw[start:] * (length // back + 1))[:length]
    return bytes(raw) if at == end else None
