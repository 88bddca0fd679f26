cimport cython
from libcpp.vector cimport vector

from navkit._core.meter cimport CostIntegrator
from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3

cdef struct Corner:
    Vec3 place
    unsigned char untried  # the moves that may have become possible since they last failed


@cython.final
cdef class Tightener:
    cdef const Space* space
    cdef CostIntegrator* integrator  # its owner sets it, once
    cdef vector[Corner] corners
    cdef vector[Corner] spare  # scratch for `cut_corners`
    cdef double least_gain  # for which a corner is moved, in voxels

    cdef int tighten(self, const Space* space, vector[Vec3]* path) except -1 nogil
    cdef double length(self) noexcept nogil
    cdef void drop_corners(self) noexcept nogil
    cdef int cut_corners(self) except -1 nogil
    cdef void slide_corners(self) noexcept nogil
    cdef double widest_cut(self, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil
    cdef inline bint may_skip(self, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil
    cdef inline bint may_drop(self, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil
    cdef void slide(self, Corner* corner, Vec3 target) noexcept nogil
    cdef inline bint may_move(self, const Corner* corner, Vec3 place) noexcept nogil
