"""LAS and LAZ, with the points' classes. Withheld points are left out, unless they are noise, which may be a wire."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from navkit._utils import extras
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.points import NOISE_CLASSES
from navkit.readers.clouds import las_crs, las_sizes
from navkit.readers.model import Cloud, Options

_PIECE_BYTES = 2**25


def read(file: Path, options: Options) -> Cloud:
    laspy = extras.geo("laspy", "reading LAS")
    with file.open("rb") as stream:
        records = las_sizes.records(stream)
        try:
            declared = las_crs.declared(records)
        except InputError:
            if options.crs is None:  # else a damaged system in the file does no harm
                raise
            declared = las_crs.Declared()
        try:
            pieces = list(_pieces(laspy, stream, records))
        except InputError:
            raise
        except (laspy.LaspyException, RuntimeError, ValueError, OverflowError, struct.error) as error:
            raise InputError(f"it is damaged or cut off ({type(error).__name__}: {error})") from error
    if not any(len(xyz) for xyz, _ in pieces):
        raise InputError("all of its points are marked as withheld" if pieces else "it holds no points")
    xyz, classes = map(np.concatenate, zip(*pieces, strict=True))
    return Cloud(xyz, crs=declared.crs, unit=declared.unit, height_unit=declared.height_unit, classes=classes)


def _pieces(laspy: Any, stream: BinaryIO, records: las_sizes.Records) -> Iterator[tuple[Floats, NDArray[np.uint8]]]:
    stream.seek(0)
    header = laspy.LasHeader.read_from(stream)
    if not (np.isfinite([header.scales, header.offsets]).all() and header.scales.all()):
        raise InputError(f"its header is damaged: scales {header.scales.tolist()}, offsets {header.offsets.tolist()}")
    length, backend = _PIECE_BYTES // header.point_format.size, laspy.LazBackend.Lazrs
    if not header.are_points_compressed:
        las_sizes.check_plain(stream, header)
    elif (chunk := las_sizes.longest_chunk(stream, header, records)) and chunk <= length:
        backend = laspy.LazBackend.LazrsParallel  # which allocates whole chunks
    layers = laspy.DecompressionSelection
    wanted = layers.XY_RETURNS_CHANNEL | layers.Z | layers.CLASSIFICATION | layers.FLAGS
    stream.seek(0)
    reader = laspy.LasReader(stream, False, backend, read_evlrs=False, decompression_selection=wanted)
    for points in reader.chunk_iterator(length):
        classes = np.asarray(points.classification)
        is_kept = (np.asarray(points.withheld) == 0) | np.isin(classes, NOISE_CLASSES)
        yield np.column_stack([np.asarray(axis)[is_kept] for axis in (points.x, points.y, points.z)]), classes[is_kept]
