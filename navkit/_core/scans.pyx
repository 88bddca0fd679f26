"""Voxelizing what has no triangles: points, and columns of terrain."""

from libc.stdint cimport int32_t

from navkit._core.bitgrid cimport BitGrid, Stop, block_run, block_window
from navkit._core.vectors cimport Vec3, Window, as_vec3, row_of


def block_points(
    BitGrid grid not None, const double[:, ::1] points, const int32_t[::1] chosen, anchor, double voxel_size,
    double slack, bint squash, Stop stop not None,
):
    """Blocks each voxel within `slack` of the `chosen` world points. `squash` is as for `block_triangles`."""
    cdef Vec3 origin = as_vec3(anchor)
    cdef Window near
    cdef Py_ssize_t i
    with nogil:
        for i in range(chosen.shape[0]):
            if stop.requested:
                break
            near = voxels_near(row_of(&points[chosen[i], 0]), origin, 1 / voxel_size, slack)
            if squash:
                near.low.z = min(near.low.z, grid.bits.window.high.z - 1)
            block_window(&grid.bits, near)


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
                    block_run(&grid.bits, x, x, y, z)
