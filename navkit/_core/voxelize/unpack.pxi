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
    if cell.level < level and 1 << level == BRICK_SIDE:
        block_brick(bits, space, low, first, last)
    elif cell.level < level:
        for octant in range(8):
            block_cube(bits, space, octant_low(low, level, octant), level - 1, first, last)
    elif level == LEAF_LEVEL:
        block_leaf(bits, cell.blocked, low, first, last)
    elif cell.blocked:
        end = moved(nearest_voxel(moved(end, Int3(-1, -1, -1)), first, last), Int3(1, 1, 1))
        block_window(bits, Window(nearest_voxel(low, first, last), end))


cdef void block_brick(const Bits* bits, const Space* space, Int3 low, Int3 first, Int3 last) noexcept nogil:
    """Unpacks a row of leaves at a time, which is several times quicker than one by one."""
    cdef Int3 begin = nearest_voxel(low, first, last)
    cdef Int3 end = nearest_voxel(moved(low, Int3(BRICK_SIDE - 1, BRICK_SIDE - 1, BRICK_SIDE - 1)), first, last)
    cdef uint32_t inside = low_bits(end.x - low.x + 1) & ~low_bits(begin.x - low.x)
    cdef const Tree* tree = tree_at(space, low)
    cdef uint64_t[BRICK_LEAVES] leaves
    cdef uint64_t any_blocked, row
    cdef uint64_t* words
    cdef int shift = low.x - bits.first_x, x, y, z, row_y, row_z
    cdef Brick brick
    for z in range(begin.z & ~3, end.z + 1, 4):
        for y in range(begin.y & ~3, end.y + 1, 4):
            any_blocked = 0
            memset(leaves, 0, sizeof(leaves))
            for x in range(begin.x & ~3, end.x + 1, 4):
                row = cell_in_tree(tree, Int3(x, y, z), space.chunk_level, space.brick_level).blocked
                leaves[x - low.x >> 2], any_blocked = row, any_blocked | row
            if not any_blocked:
                continue
            write_leaves(&brick, 0, 0, leaves)
            for row_z in range(max(z, begin.z), min(z + 3, end.z) + 1):
                words = row_at(bits, y, row_z) + (shift >> 6)
                for row_y in range(max(begin.y - y, 0), min(end.y - y, 3) + 1):
                    row = brick.rows[row_z - z][row_y] & inside
                    words[row_y * bits.row_words] |= row << (shift & 63)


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


def is_all_free(Tier tier not None, low, high):
    """Tells whether nothing is blocked in the part of a box that is in the volume. `high` is one past its last."""
    cdef Int3 origin = Int3(0, 0, 0), end = last_voxel(&tier.space)
    cdef Int3 first = nearest_voxel(as_int3(low), origin, end)
    cdef Int3 last = nearest_voxel(moved(as_int3(high), Int3(-1, -1, -1)), origin, end)
    return is_free_in(&tier.space, origin, root_level(&tier.space), first, last)


cdef bint is_free_in(const Space* space, Int3 low, int level, Int3 first, Int3 last) noexcept nogil:
    cdef Int3 end = moved(low, finer(Int3(1, 1, 1), level))
    if low.x > last.x or low.y > last.y or low.z > last.z or not is_below(first, end):
        return True
    cdef Content content = content_of(space, low, level)
    cdef int octant
    if content == FREE or content == BLOCKED:
        return content == FREE
    for octant in range(8):
        if not is_free_in(space, octant_low(low, level, octant), level - 1, first, last):
            return False
    return True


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
