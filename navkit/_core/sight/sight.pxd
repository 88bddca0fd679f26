cimport cython
from libcpp.vector cimport vector

from navkit._core.common.segments cimport Box
from navkit._core.common.vectors cimport Vec3, dot, minus
from navkit._core.octree.tier cimport Frame, Tier
from navkit._core.terrain.terrain cimport Surfaces

cdef struct Node:  # of a bounding volume hierarchy, whose root comes first
    Box box
    int first  # of its items, or of its two children
    int count  # of its items; -1 if it has children

cdef enum:
    WIDTH = 8

cdef struct WideNode:  # whose children's boxes are tested together
    float[6][WIDTH] planes  # the lowest x, y and z of each, then the highest
    int[WIDTH] firsts  # as for a `Node`, but a child that has children is one `WideNode`
    int[WIDTH] counts

cdef struct Triangle:
    Vec3 corner
    Vec3 first  # edge
    Vec3 second
    int index

cdef struct Sample:
    Vec3 place  # in voxels
    Vec3 normal
    Vec3 face  # for a sample of a voxel, the normal of the face that it lies behind; or else 0
    bint is_oriented  # whether it is seen only from the side that its normal points to


@cython.final
cdef class Triangles:
    cdef vector[WideNode] nodes
    cdef vector[Triangle] triangles  # the nodes' items
    cdef double forgiven  # voxels before a point that is looked at, in which they hide nothing

    cdef bint is_crossed(self, Vec3 a, Vec3 b, int end) noexcept nogil  # one whose index is under `end`


@cython.final
cdef class Sight:  # it never changes, so threads share it
    cdef Tier occupancy
    cdef Tier objects  # all but the terrain
    cdef Surfaces terrain  # or None
    cdef Triangles triangles  # or None. The tiers lack their voxels.
    cdef bint has_scan  # one that was seen from above, and is solid below
    cdef double stride  # voxels between the places at which a line is compared with the terrain

    cdef bint sees(self, Vec3 eye, Vec3 point) noexcept nogil  # both in voxels, and anywhere
    cdef bint meets_triangles(self, Vec3 eye, Vec3 point) noexcept nogil
    cdef bint clears_voxels(self, Vec3 eye, Vec3 point) noexcept nogil
    cdef bint sees_from_anywhere(self, Vec3 eye, Vec3 point) noexcept nogil
    cdef double depth_of(self, Vec3 place) noexcept nogil
    cdef bint clears_terrain(self, Vec3 eye, Vec3 point, double t) noexcept nogil


@cython.final
cdef class Samples:  # of a surface. Threads share it. Eyes are in voxels: `to_local(&samples.frame, world)`.
    cdef Sight sight
    cdef Frame frame
    cdef vector[Sample] samples
    cdef double reach  # in voxels
    cdef double least_cosine
    cdef vector[Node] nodes
    cdef vector[int] order  # the nodes' items

    cdef bint is_seen(self, Vec3 eye, int index) noexcept nogil  # it faces the eye, and is not hidden
    cdef int add_facing(self, Vec3 eye, vector[int]& found) except -1 nogil  # appends indices, and casts no ray
    cdef int add_seen(self, Vec3 eye, vector[int]& found) except -1 nogil


cdef inline bint faces(const Sample* sample, Vec3 eye, double reach, double least_cosine) noexcept nogil:
    """Whether the sample is in range, and within the incidence limit.

    The surface in a voxel may be smooth, or square with the face and as deep as the voxel's back: both must pass.
    """
    cdef Vec3 back = minus(eye, sample.place)
    cdef double height = dot(back, sample.normal), squared = dot(back, back)
    if not (
        (squared <= reach * reach) & (height * height >= least_cosine * least_cosine * squared)
        & ((height > 0) | (not sample.is_oriented))
    ):
        return False
    if dot(sample.face, sample.face) == 0:
        return True
    if dot(sample.face, sample.normal) < 0.7:  # the riser of a step, which a narrow limit would leave with no view
        least_cosine = min(least_cosine, 0.5)
    height = dot(back, sample.face)
    return (height > 0) & (height * height >= least_cosine * least_cosine * squared) & (
        squared + height + 0.25 <= reach * reach
    )
