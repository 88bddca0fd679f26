"""Where a photogrammetry model is on the map, from the files beside it.

Such a model is stored about an offset, since its formats have no coordinate system and often only float32.
"""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from navkit._utils import text, validate
from navkit._utils.messages import Argument
from navkit._utils.opening import within
from navkit._utils.validate import Floats, Triple
from navkit.errors import InputError
from navkit.geometry import geodesy
from navkit.readers.model import Options

_NEAR_ORIGIN = 5000  # a map's coordinates are larger than this, in metres or in feet


def placed(file: Path, xyz: Floats, options: Options) -> Options:
    """With the system and the offset of the files beside it, where none is given. An offset of 0 leaves them unread."""
    if options.offset == (0, 0, 0):
        return options
    projection, shift = _beside(file, r"(_wkt)?\.prj"), _beside(file, r"_?offset\.xyz")
    crs, offset = options.crs, options.offset
    if crs is None and projection:
        with within(projection.name):
            crs = geodesy.as_crs(text.decode(projection.read_bytes()).strip())
    is_local = bool(np.abs(xyz[:1]).max(initial=0) < _NEAR_ORIGIN) and not (crs and crs.is_geographic)
    if offset is None and is_local and shift:  # an export that has the whole coordinates may lie beside it too
        offset = _offset_in(shift)
        if crs is None:
            raise InputError(
                f"{shift.name} places it on a map that no .prj file names: pass {Argument('crs')}, or "
                f"{Argument('offset', (0, 0, 0))} to leave it in its own coordinates"
            )
    if offset is None and is_local and projection and options.crs is None:
        raise InputError(
            f"{projection.name} names a map, but its coordinates lie about (0, 0): pass {Argument('offset')}, the "
            f"place of that on the map, or {Argument('offset', (0, 0, 0))} to leave it in its own coordinates"
        )
    return options._replace(crs=crs, offset=offset)


def _beside(file: Path, ending: str) -> Path | None:
    """Named as the file is, or as its first words are: Pix4D names these after the project alone."""
    name = file.name.lower()
    stems = [name[: mark.start()] for mark in re.finditer(r"[\W_]", name)][::-1]
    found = {
        match[1]: other
        for other in sorted(file.parent.glob("*.[pPxX][rRyY][jJzZ]"))
        if other != file and (match := re.fullmatch(f"(.*?){ending}", other.name.lower()))
    }
    return next((found[stem] for stem in (*stems, "") if stem in found), None)


def _offset_in(file: Path) -> Triple:
    with within(file.name):
        return validate.point(text.floats(text.decode(file.read_bytes()).split()), "the offset")
