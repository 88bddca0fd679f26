"""LAS and LAZ, with the points' classes. Withheld points are left out, unless they are noise, which may be a wire.

laspy reads the points, a block at a time. Of a cloud-optimised file (COPC), a window needs only some chunks.

With bounds, only the tiles and COPC nodes within 25 m are decoded, or within 32 times the points' spacing if that is
more. Of a plain file, the points within a further 500 m are kept. More is read where a gap such as a lake runs past
that part, or where the part alone looks like a room or a statue. A file is read whole if a sample of its points lies
outside its header's extent.

A LAZ file whose header understates its points by less than one compressed chunk cannot be told from a smaller scan.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from navkit._utils import extras
from navkit._utils.progress import counted
from navkit._utils.validate import Floats
from navkit.errors import InputError, NavkitError
from navkit.geometry import geodesy
from navkit.geometry.clouds.blocks import NOISE_CLASSES, Blocks, Piece, is_among
from navkit.geometry.clouds.from_above import FAR_BANK
from navkit.readers.clouds import copc, las_crs, las_layout
from navkit.readers.model import Cloud, Header, Options

_PIECE_BYTES = 2**24
_SAMPLE = 64  # points that are compared with the header's extent
_LEAST_RIM, _RIM_SPACINGS = 25.0, 32  # in metres, and in the distance between points


def header(file: Path, options: Options) -> Header | None:
    """Returns the extent that the file declares, unless some of its points show that to be stale."""
    with _opened(file, options) as las:
        count, slack = las.header.point_count, np.abs(las.header.scales[:2])
        extent = np.array([las.header.mins[:2] - slack, las.header.maxs[:2] + slack])
        places = las_layout.places_at(las.stream, las.header, las.plain_points())
    is_true = np.isfinite(extent).all() and len(places) and _is_within(places[:, 0], places[:, 1], extent).all()
    if las.system.geocentric or not is_true:
        return None
    unit = metres = options.units or las.system.unit or 1.0
    if crs := options.crs or las.system.crs:
        metres = geodesy.metres_per_unit(crs)
    spacing = metres * math.sqrt(np.ptp(extent, axis=0).prod() / max(count, 1))
    rim, spare = max(_LEAST_RIM, _RIM_SPACINGS * spacing), 0 if copc.is_indexed(las.records) else FAR_BANK
    return Header(extent, las.system.crs, unit, rim, spare=spare, points=count, spacing=spacing)


def read(file: Path, options: Options) -> Cloud | None:
    box = options.window.box if options.window else None
    with _opened(file, options) as las:
        points = Blocks((piece_of(records, las.system, box) for records in las.decoded(box)), is_streamed=True)
    if box is None or len(points):
        return cloud_in(points, las.system, las.header.point_count)
    return read(file, options._replace(window=None)) if len(points.noise) else None  # noise alone makes no cloud


def piece_of(points: Any, system: las_crs.Declared, box: Floats | None = None) -> Piece:
    """Returns the points of laspy's records that count, or those of them within a box in plan."""
    x, y, z, classes = map(np.asarray, (points.x, points.y, points.z, points.classification))
    is_kept = (np.asarray(points.withheld) == 0) | is_among(classes, NOISE_CLASSES)
    if box is not None:
        is_kept &= _is_within(x, y, box)
    xyz = np.column_stack([x, y, z] if is_kept.all() else [x[is_kept], y[is_kept], z[is_kept]])
    return las_crs.in_degrees(xyz, system) if system.geocentric else xyz, classes[is_kept]


def cloud_in(points: Blocks, system: las_crs.Declared, declared_count: int) -> Cloud:
    if not len(points) + len(points.noise):
        raise InputError("all of its points are marked as withheld" if declared_count else "it holds no points")
    return Cloud(points, crs=system.crs, unit=system.unit, height_unit=system.height_unit)


@contextmanager
def _opened(file: Path, options: Options) -> Iterator[_File]:
    laspy = extras.geo("laspy", "reading LAS")
    with file.open("rb") as stream:
        try:
            yield _File(laspy, stream, options)
        except NavkitError:
            raise
        except BaseException as error:
            is_panic = type(error).__name__ == "PanicException"  # lazrs's, which cannot be imported
            faults = laspy.LaspyException, RuntimeError, ValueError, OverflowError, struct.error
            if not (is_panic or isinstance(error, faults)):
                raise
            raise InputError(f"it is damaged or cut off ({type(error).__name__}: {error})") from error


class _File:
    """An open file whose layout has been checked."""

    def __init__(self, laspy: Any, stream: BinaryIO, options: Options) -> None:
        self._laspy, self.stream, self.records = laspy, stream, las_layout.read_records(stream)
        try:
            self.system = las_crs.declared(self.records)
        except InputError:
            if options.crs is None:  # else a damaged system in the file does no harm
                raise
            self.system = las_crs.Declared()
        if options.crs is not None and self.system.geocentric:
            self.system = las_crs.Declared()
        stream.seek(0)
        self.header = header = laspy.LasHeader.read_from(stream)
        if not (np.isfinite(np.abs(header.scales) * 2.0**31 + np.abs(header.offsets)).all() and header.scales.all()):
            scales, offsets = header.scales.tolist(), header.offsets.tolist()
            raise InputError(f"its header is damaged: scales {scales}, offsets {offsets}")
        self._chunks = []
        if header.are_points_compressed:
            self._chunks = las_layout.chunks_of(stream, header, self.records)
        else:
            las_layout.check_plain(stream, header)

    def plain_points(self) -> list[int]:
        """Returns the bytes at which some points, from the first to the last, can be read without decoding."""
        header = self.header
        count = len(self._chunks) if header.are_points_compressed else header.point_count
        rows = np.linspace(0, count - 1, min(count, _SAMPLE)).astype(int).tolist()
        if header.are_points_compressed:
            return [self._chunks[row].start for row in rows if self._chunks[row].points]
        return [header.offset_to_point_data + row * header.point_format.size for row in rows]

    def decoded(self, box: Floats | None) -> Iterator[Any]:
        """Yields laspy's records, with at least those within a box in plan."""
        laspy, stream, header, chunks = self._laspy, self.stream, self.header, self._chunks
        length, layers = _PIECE_BYTES // header.point_format.size, laspy.DecompressionSelection
        wanted = layers.XY_RETURNS_CHANNEL | layers.Z | layers.CLASSIFICATION | layers.FLAGS
        is_by_chunk = bool(chunks) and max(chunk.points for chunk in chunks) <= length  # each is allocated whole
        if chunks:
            las_layout.check_layers(stream, header, self.records, chunks)
        if is_by_chunk and box is not None and copc.is_indexed(self.records):
            chosen = copc.chunks_meeting(stream, header, self.records, chunks, box)
            return copc.decoded(stream, header, self.records, chosen, wanted, length)
        stream.seek(0)
        backend = laspy.LazBackend.LazrsParallel if is_by_chunk else laspy.LazBackend.Lazrs
        reader = laspy.LasReader(stream, False, backend, read_evlrs=False, decompression_selection=wanted)
        if header.are_points_compressed and not chunks:
            # lazrs looks for a table of chunks if their size is said to vary.
            (settings,) = reader.header.vlrs.get("LasZipVlr")
            settings.record_data = settings.record_data[:12] + struct.pack("<I", 2**32 - 2) + settings.record_data[16:]
        return counted(reader.chunk_iterator(length), -(-header.point_count // length))


def _is_within(x: Floats, y: Floats, box: Floats) -> Any:
    return (box[0, 0] <= x) & (x <= box[1, 0]) & (box[0, 1] <= y) & (y <= box[1, 1])
