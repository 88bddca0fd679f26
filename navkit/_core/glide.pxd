cimport cython
from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

from navkit._core.airway cimport LegChecker
from navkit._core.frontier cimport NodeTable
from navkit._core.heap cimport Heap
from navkit._core.vectors cimport Int3, Vec3

cdef struct GridPoint:  # a point of the lattice
    Int3 index  # in spacings from the goal
    float cost  # to the goal
    uint8_t is_closed


@cython.final
cdef class CoarseHeuristic:
    cdef LegChecker checker
    cdef Vec3 start
    cdef Vec3 goal
    cdef Vec3 spacing  # of the posts, in voxels
    cdef double limit  # the priority at which it stops; finite once it has come to the start
    cdef vector[GridPoint] points  # by node of `table`
    cdef NodeTable table
    cdef Heap heap

    cdef int begin(self, Vec3 start, Vec3 goal, double spacing) except -1 nogil
    cdef bint step(self) except -1 nogil
    cdef double rest_from(self, Vec3 place) noexcept nogil
    cdef inline Vec3 place_of(self, Int3 index) noexcept nogil
    cdef int offer(self, Int3 index, Vec3 target, double rest) except -1 nogil
