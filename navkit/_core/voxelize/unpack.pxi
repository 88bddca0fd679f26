"""From a tier back to dense bits, to dilate it further, or to an array of cells, to look at."""

cdef struct Cells:  # cubes of one level, in an array that is indexed [x, y, z]
    uint8_t* values
    Int3 first  # counted in cells
    Int3 size
    int level


def block_tier(BitGrid grid not None, Tier tier not None):
    """Blocks all that is blocked in the tier. The grid must overlap the volume."""
    cdef Int3 origin = Int3(0, 0, 0), end = last_voxel(&tier.space)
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
    cdef int x = low.x - bits.first_x, y, z
    cdef uint64_t* words
    cdef uint64_t rows
    if not blocked:
        return
    if low.x < first.x or low.y < first.y or low.z < first.z or not is_below(moved(low, Int3(2, 2, 2)), last):
        blocked &= box_mask(nearest_voxel(low, first, last), nearest_voxel(moved(low, Int3(3, 3, 3)), first, last))
    for z in range(4):
        rows = blocked >> 16 * z & 0xFFFF
        for y in range(4 if rows else 0):
            if rows >> 4 * y & 15:
                words = row_at(bits, low.y + y, low.z + z)
                words[x >> 6] |= (rows >> 4 * y & 15) << (x & 63)


def mark_cells(Tier tier not None, first, int level, uint8_t[:, :, ::1] values):
    """Sets each cube of side 2**level, from the cube `first` on, in which anything is blocked."""
    cdef Int3 size = Int3(values.shape[0], values.shape[1], values.shape[2])
    cdef Cells cells = Cells(&values[0, 0, 0], as_int3(first), size, level)
    cdef int top = max(level, root_level(&tier.space))
    with nogil:
        mark_cube(&cells, &tier.space, Int3(0, 0, 0), top)


cdef void mark_cube(const Cells* cells, const Space* space, Int3 low, int level) noexcept nogil:
    cdef int side = 1 << max(level - cells.level, 0), octant, x, y
    cdef Int3 first = offset_from(coarser(low, cells.level), cells.first), end = moved(first, Int3(side, side, side))
    if first.x >= cells.size.x or first.y >= cells.size.y or first.z >= cells.size.z:
        return
    if min(end.x, end.y, end.z) <= 0 or not is_below(low, space.size):
        return
    if level <= cells.level and column_at(cells, first.x, first.y)[first.z]:
        return
    cdef Content content = content_of(space, low, level)
    if content == BLOCKED:
        first, end = nearest_voxel(first, Int3(0, 0, 0), cells.size), nearest_voxel(end, Int3(0, 0, 0), cells.size)
        for x in range(first.x, end.x):
            for y in range(first.y, end.y):
                memset(column_at(cells, x, y) + first.z, 1, end.z - first.z)
    elif content != FREE:
        for octant in range(8):
            mark_cube(cells, space, octant_low(low, level, octant), level - 1)


cdef inline uint8_t* column_at(const Cells* cells, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
    return cells.values + (x * cells.size.y + y) * cells.size.z
