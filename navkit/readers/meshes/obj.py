"""Wavefront OBJ: vertices, faces, lines and points. Materials are never opened.

trimesh does not serve: it fills in a concave polygon, such as a wall with a doorway, and drops lines.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from navkit._utils.text import decode, integers, triples, without_comments
from navkit._utils.validate import Ints
from navkit.errors import InputError
from navkit.geometry import primitives, triangulation
from navkit.readers.model import Model, Options, Part

_NO_GEOMETRY = {
    *("vt", "vn", "vp", "vc", "g", "o", "s", "mg", "mtllib", "usemtl", "maplib", "usemap"),
    *("bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj", "ctech", "stech"),
}
_FREE_FORM = {"cstype", "deg", "bmat", "step", "curv", "curv2", "surf", "parm", "trim", "hole", "scrv", "sp", "con"}
_BLOCK = 2**16  # statements that are split at once, which bounds the memory
_TEXTURE_AND_NORMAL = re.compile(r"/\S*")
# A backslash joins two lines, unless it merely ends a name or a Windows path and a statement follows.
_CONTINUATION = re.compile(r"\\[ \t]*\n(?![ \t]*[vflpVFLP][ \t])")


class _Statements:
    """The statements of one kind, each as the text after its keyword, with their line numbers."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.lines: list[int] = []


def read(file: Path, options: Options) -> Model:
    text = without_comments(decode(file.read_bytes()))
    if "\\" in text:
        text = _CONTINUATION.sub(" ", text)
    found = _sorted_statements(text.split("\n"))
    vertices = triples(found["v"].texts, found["v"].lines, extra_columns=True)
    _check_ending(text[text.rfind("\n") + 1 :])

    faces = [triangulation.triangulate(vertices, *_corners(found["f"], found["v"]))]
    ends, sizes = _corners(found["l"], found["v"])
    faces.extend(primitives.line_strip(strip) for strip in np.split(ends, np.cumsum(sizes)[:-1]))
    faces.append(primitives.points(_corners(found["p"], found["v"])[0]))
    return Model(Part(vertices, primitives.joined(faces)))


def _sorted_statements(lines: Iterable[str]) -> dict[str, _Statements]:
    found = {keyword: _Statements() for keyword in "vflp"}
    for number, line in enumerate(lines, 1):
        words = line.split(None, 1)
        if not words:
            continue
        keyword = words[0].lower()
        if (statements := found.get(keyword)) is not None:
            if len(words) == 1:
                raise InputError(f"line {number}: nothing follows {keyword!r}: the file is damaged or cut off")
            statements.texts.append(words[1])
            statements.lines.append(number)
        elif keyword in _FREE_FORM:
            raise InputError(f"line {number}: {keyword!r} is a free-form curve or surface: export it as polygons")
        elif keyword not in _NO_GEOMETRY:
            raise InputError(f"line {number}: {reprlib.repr(words[0])} is no OBJ statement that navkit knows")
    return found


def _check_ending(unterminated_line: str) -> None:
    """Refuses a file that is cut off.

    OBJ has no counts and no end mark, so a cut shows only in a last line that no whole file would end with.
    """
    keyword, *words = unterminated_line.lower().split() or [""]
    broken_face = keyword == "f" and (len(words) < 3 or words[-1].count("/") < words[0].count("/"))
    if broken_face or keyword in ("v", "vt", "vn"):
        raise InputError(f"it is cut off: it ends in the middle of {reprlib.repr(unterminated_line)}")


def _corners(statements: _Statements, vertices: _Statements) -> tuple[Ints, Ints]:
    """Returns the vertex indices of all statements in a row, from 0, and how many each statement has."""
    sizes = np.array([len(text.split()) for text in statements.texts], dtype=np.int64)
    lines = np.repeat(np.array(statements.lines, dtype=np.int64), sizes)
    blocks = (statements.texts[first : first + _BLOCK] for first in range(0, len(sizes) + 1, _BLOCK))
    written = np.concatenate([integers(_TEXTURE_AND_NORMAL.sub("", " ".join(block)).split()) for block in blocks])
    if len(written) != len(lines):
        raise InputError("a corner starts with '/', so it names no vertex")
    indices = written - 1
    relative = written < 0  # counted back from the latest vertex
    if relative.any():
        indices[relative] = written[relative] + np.searchsorted(vertices.lines, lines[relative])
    bad = (indices < 0) | (indices >= len(vertices.lines))
    if bad.any():
        raise InputError(
            f"line {lines[bad][0]}: the index {written[bad][0]} is out of range for {len(vertices.lines)} vertices"
        )
    return indices, sizes
