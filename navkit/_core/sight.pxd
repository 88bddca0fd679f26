from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3

cdef enum Tie:  # nearer to an edge than this, in 2**-30 voxel, a segment needs all voxels round the edge to be free
    CHECKING = 4
    PLANNING = 64  # wider, so that what was planned still passes a check once it has been rounded, cut or reversed


cdef double first_hit(const Space* space, Vec3 a, Vec3 b, Tie tie) noexcept nogil
cdef bint exits_only(const Space* barrier, Vec3 place, Vec3 target) noexcept nogil


cdef inline bint sees(const Space* space, Vec3 a, Vec3 b) noexcept nogil:
    """Whether a route may take the segment, which lies inside the bounds. Quickest to fail near `a`."""
    if space.sight_lines:
        space.sight_lines[0] += 1
    return first_hit(space, a, b, PLANNING) > 1
