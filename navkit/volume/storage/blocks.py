"""A chunk's record: each of its octrees and portal graphs as a compressed block, so that any can be read alone."""

from __future__ import annotations

import hashlib
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navkit._core.octree.octree import Octree
from navkit._core.octree.paging import Page
from navkit._core.octree.portal_graph import PortalGraph
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.volume.building.chunks import Chunk, ChunkSpec, ChunkTier
from navkit.volume.grid import Index
from navkit.volume.storage.graph_validation import ARRAY_COUNT, check_graph

_LENGTH = struct.Struct("<Q")
_OCTREE_ARRAYS = 3
_HEIGHTS_PER_BLOCK = 2**19
_LEEWAY = 256  # bytes by which a block's arrays, with their lengths, may pass their size in memory


class Entry(NamedTuple):
    """What is known of a block without reading it."""

    size: int  # in memory
    rim: bytes  # of a portal graph; empty for an octree
    checksum: bytes


class Block(NamedTuple):
    """An octree, a portal graph or a run of heights, compressed."""

    entry: Entry
    data: bytes


def checksum_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def octree_count(spec: ChunkSpec) -> int:
    """Counts the octrees of a record. A tier of 0 has the occupancy's."""
    return spec.with_objects + 1 + sum(map(bool, spec.radii))


def block_count(spec: ChunkSpec) -> int:
    """Counts the blocks of a record."""
    return octree_count(spec) + (len(spec.radii) if spec.with_graph else 0)


def record_of(chunk: Chunk, spec: ChunkSpec) -> list[Block]:
    """Compresses a chunk's octrees and portal graphs."""
    dilated = [layer.octree for layer, radius in zip(chunk.tiers, spec.radii, strict=True) if radius]
    parts = chunk.objects, chunk.occupancy, *dilated, *(layer.graph for layer in chunk.tiers)
    return [_block_of(part) for part in parts if part is not None]


def chunk_of(pages: Sequence[Page], spec: ChunkSpec) -> Chunk:
    """Makes a chunk from a page for each block of its record."""
    octrees = pages[: octree_count(spec)]
    graph: Sequence[Page | None] = pages[len(octrees) :] or [None] * len(spec.radii)
    layers = tuple(map(ChunkTier, octrees[-len(spec.radii) :], graph))
    return Chunk(octrees[1], layers, octrees[0]) if spec.with_objects else Chunk(octrees[0], layers)


def height_blocks(grids: Iterable[Floats]) -> Iterator[Block]:
    """Compresses the cells of one grid after the other."""
    for heights in grids:
        for first in range(0, heights.size, _HEIGHTS_PER_BLOCK):
            cells = heights.ravel()[first : first + _HEIGHTS_PER_BLOCK].astype("<f8").tobytes()
            yield _packed([cells], len(cells), b"")


def heights_of(blocks: Iterable[Block]) -> Floats:
    """Unpacks the cells of all grids of the ground."""
    pieces = [_arrays(block, 1)[0] for block in blocks]
    if any(len(piece) % 8 for piece in pieces):
        raise InputError("its ground has part of a height")
    return np.frombuffer(b"".join(pieces), "<f8").astype(float, copy=False)


def octree_of(block: Block, spec: ChunkSpec) -> Octree:
    """Unpacks and validates an octree."""
    octree = Octree()
    octree.__setstate__(_arrays(block, _OCTREE_ARRAYS))
    if octree.nbytes != block.entry.size or not octree.is_sound(spec.chunk_level):
        raise InputError("its octree has a node that is out of place")
    return octree


def graph_of(block: Block, corners: Iterable[Index], spec: ChunkSpec) -> PortalGraph:
    """Unpacks a portal graph, and validates it for each of the places where it stands."""
    arrays, graph = _arrays(block, ARRAY_COUNT), PortalGraph()
    for corner in corners:
        check_graph(arrays, corner, spec)
    graph.__setstate__(arrays)
    if (graph.nbytes, graph.rim_bytes()) != block.entry[:2]:
        raise InputError("its links do not have the size and the rim that it states")
    return graph


def _block_of(part: Octree | PortalGraph | Page) -> Block:
    content = part.pager.read(part) if isinstance(part, Page) else part
    return _packed(content.to_bytes(), content.nbytes, content.rim_bytes() if isinstance(content, PortalGraph) else b"")


def _packed(arrays: Iterable[bytes], size: int, rim: bytes) -> Block:
    data = zlib.compress(b"".join(part for array in arrays for part in (_LENGTH.pack(len(array)), array)), 3)
    return Block(Entry(size, rim, checksum_of(data)), data)


def _arrays(block: Block, count: int) -> tuple[bytes, ...]:
    arrays, end = [], 0
    try:
        data = zlib.decompressobj().decompress(block.data, block.entry.size + _LEEWAY)
        for _ in range(count):
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            arrays.append(data[start:end])
    except (zlib.error, struct.error, OverflowError):
        raise InputError("its arrays cannot be unpacked") from None
    if end != len(data):
        raise InputError("its arrays do not have the lengths that it states")
    return tuple(arrays)
