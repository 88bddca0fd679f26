from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3


cdef double first_hit(const Space* space, Vec3 a, Vec3 b) noexcept nogil


cdef inline bint sees(const Space* space, Vec3 a, Vec3 b) noexcept nogil:
    """Whether the segment, which lies inside the bounds, meets no blocked voxel. Quickest to fail near `a`."""
    return first_hit(space, a, b) > 1
