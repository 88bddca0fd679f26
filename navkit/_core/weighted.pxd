cimport cython
from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from navkit._core.cells cimport CellTree
from navkit._core.frontier cimport SearchStats
from navkit._core.heap cimport Heap
from navkit._core.meter cimport CostIntegrator
from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3

cdef struct Label:  # of a room
    double cost  # from the start; infinite until it is reached
    float rest  # the least that the way on to a goal can cost; -1 until it is reached
    float horizon  # the search's when it was closed; infinite before
    int32_t parent  # the room that its cost is measured from; NONE until it is reached, and itself at the start
    int32_t neighbour  # the room that it was entered from
    int32_t goal  # the first in it, or NONE
    uint8_t is_closed

cdef struct Goal:
    Vec3 place
    int32_t cell
    int32_t next  # in the same room, or NONE


@cython.final
cdef class WeightedSearch:
    cdef const Space* space
    cdef SearchStats* stats
    cdef CostIntegrator* integrator
    cdef double heuristic_scale
    cdef CellTree tree
    cdef vector[Label] labels  # by room
    cdef vector[Goal] goals
    cdef vector[Vec3] bends  # scratch for `settle`
    cdef Heap heap
    cdef float horizon  # the highest priority that has come up
    cdef int32_t first  # the start's room
    cdef int32_t nearest  # the closed room that is nearest to a goal
    cdef int32_t reached  # the goal, once found

    cdef int begin(
        self, const Space* space, SearchStats* stats, CostIntegrator* integrator, double span, double finest
    ) except -1 nogil
    cdef int add_goal(self, Vec3 place) except -1 nogil
    cdef int start_from(self, Vec3 start, double heuristic_scale) except -1 nogil
    cdef int step(self) except -1 nogil
    cdef int trace(self, vector[Vec3]* path, bint to_nearest) except -1 nogil
    cdef int walk_to_parent(self, int32_t cell, vector[Vec3]* path) except -1 nogil
    cdef int32_t cell_holding(self, Vec3 place) except -1 nogil
    cdef int label_new_cells(self) except -1 nogil
    cdef float rest_from(self, Vec3 place) noexcept nogil
    cdef int settle(self, int32_t cell) except -1 nogil
    cdef int expand(self, int32_t cell) except -1 nogil
    cdef int offer_goals(self, int32_t cell) except -1 nogil
