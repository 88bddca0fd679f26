from libcpp.vector cimport vector

from navkit._core.common.segments cimport Segment
from navkit._core.common.vectors cimport Vec3, lerp
from navkit._core.costs.costs cimport CostIntegrator
from navkit._core.octree.tier cimport Space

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


cdef extern from *:
    const double INSET "0x1p-7"  # voxels: how far inside its voxel a nearest free place lies, so it can be rounded


cdef bint capsule_touches(const Space* space, Segment segment, double radius) noexcept nogil
cdef bint capsule_is_free(const Space* space, Segment segment, double radius) noexcept nogil


cdef struct Clearance:  # what legs and curves must keep from a tier's blocked voxels
    const Space* space
    Tie tie
    double margin  # in voxels, from the bounds too; may be 0
    const Vec3* tight  # places that must be visited but lack the margin: it is waived near them. See `waive_near`.
    int tight_count
    CostIntegrator* integrator  # NULL where there are no costs
    double blur  # how far the true curve may be from a cubic, in voxels

cdef struct Cubic:  # Bezier control points
    Vec3 a
    Vec3 b
    Vec3 c
    Vec3 d


cdef int waive_near(Clearance* clearance, vector[Vec3]* tight) except -1 nogil
cdef bint is_inside(const Space* space, Vec3 place) noexcept nogil
cdef bint leg_is_clear(const Clearance* clearance, Vec3 a, Vec3 b) noexcept nogil
cdef double first_unproved(const Clearance* clearance, Cubic curve, double resolution) noexcept nogil


cdef bint strays(
    const Clearance* clearance, const Vec3* new, int new_count, const Vec3* old, int old_count
) noexcept nogil


cdef inline Vec3 middle_of(Cubic curve) noexcept nogil:
    return lerp(lerp(curve.a, curve.d, 0.5), lerp(curve.b, curve.c, 0.5), 0.75)


cdef inline bint may_skip(const Clearance* clearance, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
    cdef Vec3[2] new = [before, after]
    cdef Vec3[3] old = [before, corner, after]
    return leg_is_clear(clearance, after, before) and not strays(clearance, new, 2, old, 3)


cdef inline bint may_move(const Clearance* clearance, Vec3 before, Vec3 place, Vec3 corner, Vec3 after) noexcept nogil:
    """Whether costs let a corner move to `place`."""
    cdef Vec3[3] new = [before, place, after]
    cdef Vec3[3] old = [before, corner, after]
    return not strays(clearance, new, 3, old, 3)
