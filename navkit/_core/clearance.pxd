from navkit._core.sight cimport Tie
from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3

cdef struct Clearance:  # what legs and curves must keep from a tier's blocked voxels
    const Space* space
    Tie tie
    double margin  # in voxels, from the bounds too; may be 0
    const Vec3* tight  # places that must be visited but lack the margin: it is waived near them
    int tight_count

cdef struct Cubic:  # Bezier control points
    Vec3 a
    Vec3 b
    Vec3 c
    Vec3 d


cdef bint leg_is_clear(const Clearance* clearance, Vec3 a, Vec3 b) noexcept nogil
cdef double first_doubt(const Clearance* clearance, Cubic curve, double resolution) noexcept nogil
