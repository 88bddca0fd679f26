"""Voxelizing what has no triangles: points, and columns of terrain."""


cdef inline void block_voxel(const Bits* bits, Int3 voxel) noexcept nogil:
    cdef uint64_t* row = row_at(bits, voxel.y, voxel.z)
    row[(voxel.x - bits.first_x) >> 6] |= 1ULL << ((voxel.x - bits.first_x) & 63)


def block_cells(BitGrid grid not None, const int32_t[::1] cells, unsigned side, bint squash):
    """Blocks voxels as `Bins.add_points` lists them. With `squash`, those above the grid land in its top slice."""
    cdef Bits bits = grid.bits  # a copy, which the compiler may keep in registers
    cdef Int3 size = offset_from(bits.window.high, bits.window.low), voxel
    cdef int top = size.z - 1 if squash else INT32_MAX
    cdef unsigned row
    cdef Py_ssize_t i
    with nogil:
        for i in range(cells.shape[0]):
            row = <unsigned>cells[i] // side
            voxel = Int3(cells[i] - row * side, row % side, min(<int>(row // side), top))
            if is_below(voxel, size):
                block_voxel(&bits, moved(voxel, bits.window.low))


def block_tops(BitGrid grid not None, const int32_t[:, ::1] tops):
    """Blocks the voxel at the height `tops[y, x]` of each column, or its top one, ready for `block_below`."""
    cdef Window window = grid.bits.window
    cdef int x, y, z
    if tops.shape[0] != window.high.y - window.low.y or tops.shape[1] != window.high.x - window.low.x:
        raise ValueError("there must be one top for each column")
    with nogil:
        for y in range(window.low.y, window.high.y):
            for x in range(window.low.x, window.high.x):
                z = min(tops[y - window.low.y, x - window.low.x], window.high.z - 1)
                if z >= window.low.z:
                    block_voxel(&grid.bits, Int3(x, y, z))
