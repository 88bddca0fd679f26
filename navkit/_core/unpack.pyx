"""From a tier back to dense bits, to dilate it further."""

from libc.stdint cimport int32_t, uint64_t

from navkit._core.bitgrid cimport BitGrid, Bits, block_window, row_at
from navkit._core.graph cimport chunk_corner
from navkit._core.leaves cimport LEAF_LEVEL, box_mask
from navkit._core.octree cimport Cell
from navkit._core.space cimport Space, Tier, cell_at
from navkit._core.vectors cimport Int3, Window, finer, moved, nearest_voxel, octant_low, table_size

import numpy as np


def chunks_in_use(Tier tier not None):
    """The chunks that have anything blocked, as boxes: the first voxel of each, and then one past the last."""
    cdef const Space* space = &tier.space
    cdef int side = 1 << space.chunk_level
    cdef int32_t chunk
    cdef Int3 low
    cdef Cell cell
    boxes = []
    for chunk in range(table_size(space.chunks)):
        low = chunk_corner(space, chunk)
        cell = cell_at(space, low)
        if cell.blocked or cell.level < space.chunk_level:
            boxes.append((low.x, low.y, low.z, low.x + side, low.y + side, low.z + side))
    return np.array(boxes, dtype=np.int32).reshape(-1, 6)


def block_tier(BitGrid grid not None, Tier tier not None):
    """Blocks all that is blocked in the tier. The grid must overlap the volume."""
    cdef Int3 origin = Int3(0, 0, 0), end = moved(tier.space.size, Int3(-1, -1, -1))
    cdef Int3 first = nearest_voxel(grid.bits.window.low, origin, end)
    cdef Int3 last = nearest_voxel(moved(grid.bits.window.high, Int3(-1, -1, -1)), origin, end)
    cdef int level = tier.space.chunk_level, x, y, z
    with nogil:
        for z in range(first.z >> level, (last.z >> level) + 1):
            for y in range(first.y >> level, (last.y >> level) + 1):
                for x in range(first.x >> level, (last.x >> level) + 1):
                    block_cube(&grid.bits, &tier.space, finer(Int3(x, y, z), level), level, first, last)


cdef void block_cube(const Bits* bits, const Space* space, Int3 low, int level, Int3 first, Int3 last) noexcept nogil:
    """As far as it lies in the box from `first` to `last`."""
    cdef Int3 end = moved(low, finer(Int3(1, 1, 1), level))
    if low.x > last.x or low.y > last.y or low.z > last.z or end.x <= first.x or end.y <= first.y or end.z <= first.z:
        return
    cdef Cell cell = cell_at(space, low)
    cdef int octant
    if cell.level < level:
        for octant in range(8):
            block_cube(bits, space, octant_low(low, level, octant), level - 1, first, last)
    elif level == LEAF_LEVEL:
        block_leaf(bits, cell.blocked, low, first, last)
    elif cell.blocked:
        end = moved(nearest_voxel(moved(end, Int3(-1, -1, -1)), first, last), Int3(1, 1, 1))
        block_window(bits, Window(nearest_voxel(low, first, last), end))


cdef inline void block_leaf(const Bits* bits, uint64_t blocked, Int3 low, Int3 first, Int3 last) noexcept nogil:
    cdef int x = low.x - bits.first_x, row
    cdef uint64_t* words
    if not blocked:
        return
    blocked &= box_mask(nearest_voxel(low, first, last), nearest_voxel(moved(low, Int3(3, 3, 3)), first, last))
    for row in range(16):
        if blocked >> 4 * row & 15:
            words = row_at(bits, low.y + (row & 3), low.z + (row >> 2))
            words[x >> 6] |= (blocked >> 4 * row & 15) << (x & 63)
