"""Where a raster file must end. GDAL and the NetCDF library would fill what is cut off with zeros."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from navkit.errors import InputError


def check_whole(path: Path) -> None:
    """Refuses a cut-off file of classic NetCDF or Erdas Imagine."""
    size = path.stat().st_size
    with path.open("rb") as file:
        magic = file.read(16)
        try:
            if magic[:4] in (b"CDF\1", b"CDF\2", b"CDF\5"):
                end = _netcdf_end(_Cursor(file, size), magic[3])
            else:
                end = _imagine_end(_Cursor(file, size)) if magic.startswith(b"EHFA_HEADER_TAG") else 0
        except (struct.error, LookupError):
            raise InputError(f"its header is damaged or cut off, at byte {min(file.tell(), size)}") from None
    if end > size:
        raise InputError(f"it is cut off at byte {size:,}: its header describes {end:,}")


class _Cursor(NamedTuple):
    file: Any
    size: int

    def go(self, offset: int) -> None:
        self.file.seek(min(offset, self.size))

    def skip(self, count: int) -> None:
        self.go(self.file.tell() + count + -count % 4)

    def take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.file.read(struct.calcsize(layout)))


def _netcdf_end(cursor: _Cursor, version: int) -> int:
    """Finds where the data of a classic NetCDF file ends."""
    widths = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}

    def count() -> int:
        return int(cursor.take(">Q" if version == 5 else ">I")[0])

    def entries() -> Iterator[None]:
        cursor.skip(4)
        for _ in range(count()):
            cursor.skip(count())  # the name
            yield None

    def skip_attributes() -> None:
        for _ in entries():
            cursor.skip(widths[cursor.take(">I")[0]] * count())

    cursor.go(4)
    records = count()
    lengths = [count() for _ in entries()]
    skip_attributes()
    end, record_end, record_sizes = 0, 0, []
    for _ in entries():
        sides = [lengths[count()] for _ in range(count())]
        skip_attributes()
        size = widths[cursor.take(">I")[0]]
        for side in sides:
            size = min(size * (side or 1), 2**64)
        count()  # the same size, padded
        stop = cursor.take(">I" if version == 1 else ">Q")[0] + size
        if 0 in sides:  # such variables take turns, record by record
            record_end = max(record_end, stop)
            record_sizes.append(size)
        else:
            end = max(end, stop)
    stride = record_sizes[0] if len(record_sizes) == 1 else sum(size + -size % 4 for size in record_sizes)
    return max(end, record_end + (records - 1) * stride if 0 < records < 2**32 - 1 else 0)


def _imagine_end(cursor: _Cursor) -> int:
    """Finds where the last node or tile of an Erdas Imagine file ends."""
    cursor.go(16)
    cursor.go(cursor.take("<I")[0] + 8)
    pending, seen, end = list(cursor.take("<I")), {0}, 0
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        cursor.go(node)
        sibling, child, start, size, kind = cursor.take("<I8x3I64x32s")
        pending += [sibling, child]
        end = max(end, start + size)
        if kind.startswith(b"ImgExternalRaster"):
            raise InputError("its cells are in another file (.ige): write a GeoTIFF with `gdal_translate`")
        if kind.startswith(b"Edms_State"):
            cursor.go(start)
            for _ in range(cursor.take("<14xI4x")[0]):
                offset, length, is_written = cursor.take("<2xIIH2x")
                end = max(end, offset + length if is_written else 0)
    return end
