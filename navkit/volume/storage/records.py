"""A chunk as two compressed blocks of arrays, its voxels and its links, so that either can be read alone."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from navkit._core.links import Links
from navkit._core.octree import Octree
from navkit.errors import InputError
from navkit.volume.chunks import Chunk, Layer, Recipe
from navkit.volume.grid import Index
from navkit.volume.storage.linkage import ARRAY_COUNT, check_links

_LENGTH = struct.Struct("<Q")
_MOST_BYTES = 2**32  # of a block: more than the largest chunk with the most tiers has


class Record(NamedTuple):
    voxels: bytes
    links: bytes


def record_of(chunk: Chunk, recipe: Recipe) -> Record:
    dilated = [layer.octree for layer, radius in zip(chunk.tiers, recipe.radii, strict=True) if radius]
    return Record(
        _packed(array for octree in (chunk.occupancy, *dilated) for array in octree.to_bytes()),
        _packed(array for layer in chunk.tiers if layer.links for array in layer.links.to_bytes()),
    )


def chunk_of(record: Record, corners: Iterable[Index], recipe: Recipe) -> Chunk:
    """Checked for each of the places where it stands."""
    octrees = [_octree(arrays, recipe) for arrays in _groups(record.voxels, 1 + sum(map(bool, recipe.radii)), 3)]
    tiers = octrees[-len(recipe.radii) :]
    tables = _groups(record.links, len(tiers) * recipe.with_links, ARRAY_COUNT)
    if not recipe.with_links:
        return Chunk(octrees[0], tuple(Layer(octree, None) for octree in tiers))
    for corner in corners:
        for arrays, octree in zip(tables, tiers, strict=True):
            check_links(arrays, octree, corner, recipe)
    return Chunk(octrees[0], tuple(map(Layer, tiers, map(_links, tables))))


def _octree(arrays: tuple[bytes, ...], recipe: Recipe) -> Octree:
    octree = Octree()
    octree.__setstate__(arrays)
    if not octree.is_sound(recipe.chunk_level):
        raise InputError("its octree has a node that is out of place")
    return octree


def _links(arrays: tuple[bytes, ...]) -> Links:
    links = Links()
    links.__setstate__(arrays)
    return links


def _packed(arrays: Iterable[bytes]) -> bytes:
    return zlib.compress(b"".join(part for array in arrays for part in (_LENGTH.pack(len(array)), array)), 3)


def _groups(block: bytes, count: int, size: int) -> list[tuple[bytes, ...]]:
    """So many groups of `size` arrays."""
    arrays, end = [], 0
    try:
        data = zlib.decompressobj().decompress(block, _MOST_BYTES)
        for _ in range(count * size):
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            arrays.append(data[start:end])
    except (zlib.error, struct.error, OverflowError):
        raise InputError("its arrays cannot be unpacked") from None
    if end != len(data):
        raise InputError("its arrays do not have the lengths that it states")
    return [tuple(arrays[first : first + size]) for first in range(0, len(arrays), size)]
