from navkit._core.segments cimport Segment
from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3

cdef extern from *:
    const double INSET "0x1p-7"  # voxels: how far inside its voxel a nearest free place lies, so it can be rounded


cdef bint capsule_touches(const Space* space, Segment segment, double radius) noexcept nogil
cdef bint capsule_is_free(const Space* space, Segment segment, double radius) noexcept nogil
cdef bint find_nearest_free(const Space* space, Vec3 place, double limit, Vec3* found) noexcept nogil
cdef double distance_to_blocked(const Space* space, Vec3 place, double limit) noexcept nogil
cdef bint find_nearest_blocked(const Space* space, Vec3 place, double limit, Vec3* found) noexcept nogil
