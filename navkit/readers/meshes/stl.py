"""STL, binary and text.

trimesh does not serve: a cut-off file, binary or text, gives it no faces and no error.
"""

from __future__ import annotations

import re
import reprlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from navkit._utils.text import decode, floats, preview, without_comments
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers import zero_tails
from navkit.readers.model import Model, Options, Part, checked_vertices, rounding_of

_HEADER_BYTES = 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])

_FACET = ["facet", "normal", *"###", "outer", "loop", *["vertex", *"###"] * 3, "endloop", "endfacet"]
_COORDINATES = [place for place, word in enumerate(_FACET) if word == "#"][3:]
_SOLID_NAME = re.compile(r"solid(?:(?!facet\s+normal).)*")


def read(file: Path, options: Options) -> Model:
    data = file.read_bytes()
    corners = _text_corners(data) if _is_text(data) else _binary_corners(data)
    part = Part(checked_vertices(corners), np.arange(len(corners)).reshape(-1, 3))
    return Model(part, rounding=rounding_of(list(corners.T)))


def _is_text(data: bytes) -> bool:
    """Tells text from binary.

    A binary header may start with "solid" too, but the count after it has a zero byte or fits the file's size.
    """
    if len(data) == _HEADER_BYTES + _declared_count(data) * _RECORD.itemsize:
        return False
    return "\0" not in preview(data, 512)


def _declared_count(data: bytes) -> int:
    return int.from_bytes(data[80:_HEADER_BYTES], "little")


def _binary_corners(data: bytes) -> NDArray[np.float32]:
    if len(data) < _HEADER_BYTES:
        raise InputError("it is cut off within the header of a binary STL")
    count, held = _declared_count(data), (len(data) - _HEADER_BYTES) // _RECORD.itemsize
    if held < count:
        raise InputError(f"it is cut off: it declares {count} triangles and holds {held}")
    if held > count and data[_HEADER_BYTES + count * _RECORD.itemsize :].strip(b"\0 \r\n"):
        raise InputError(f"it declares {count} triangles but has data for {held}")
    if count and zero_tails.start_of_tail(data) <= _HEADER_BYTES + (count - 1) * _RECORD.itemsize:
        raise zero_tails.cut_off("triangles")
    return np.frombuffer(data, _RECORD, count, _HEADER_BYTES)["corners"].reshape(-1, 3)


def _text_corners(data: bytes) -> Floats:
    text = _SOLID_NAME.sub("solid ", decode(data).lower())
    text = without_comments(text).replace("end solid", "endsolid").strip()
    if not text.startswith("solid"):
        raise InputError(f"a text STL starts with 'solid', not {reprlib.repr(text[:40])}")
    if not text.endswith("endsolid"):
        raise InputError("it is cut off: it does not end with 'endsolid'")
    words = text.replace("endsolid", "").replace("solid", "").split()
    stride = len(_FACET)
    if len(words) % stride or any(set(words[at::stride]) - {word} for at, word in enumerate(_FACET) if word != "#"):
        raise InputError(_first_fault(words))
    return np.column_stack([floats(words[at::stride]) for at in _COORDINATES]).reshape(-1, 3)


def _first_fault(words: list[str]) -> str:
    for index, word in enumerate(words):
        facet, place = divmod(index, len(_FACET))
        if _FACET[place] not in ("#", word):
            return f"facet {facet + 1} has {reprlib.repr(word)} where {_FACET[place]!r} belongs"
    return "its last facet is cut off"
