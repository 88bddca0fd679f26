cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.crossing cimport ClusterSearch
from navkit._core.frontier cimport NodeTable, SearchStats
from navkit._core.graph cimport Address, GraphView
from navkit._core.heap cimport Heap
from navkit._core.links cimport PortalTable, Part
from navkit._core.meter cimport CostIntegrator
from navkit._core.segments cimport Box, Segment
from navkit._core.vectors cimport Int3, Vec3

cdef struct Arrival:  # through a door, into the part behind it
    Vec3 place  # on the portal
    Address door  # its index is NONE at the start and at the goal, as is its chunk at the goal
    int32_t parent  # NONE at the start
    int32_t exit  # the door by which the parent's part was left
    float cost  # from the start, in voxels
    float rest  # the least that the way on to the goal can cost
    uint8_t level  # of the parent's part
    uint8_t is_closed

cdef struct Waypoint:
    Vec3 place
    Box room  # free space that the place may move in


@cython.final
cdef class PortalSearch:
    cdef const GraphView* view
    cdef SearchStats* stats
    cdef CostIntegrator* integrator  # its owner sets it, once
    cdef Segment ends
    cdef Address start_part
    cdef Address goal_part
    cdef double heuristic_scale
    cdef int32_t last  # the arrival at the goal, once found
    cdef vector[Arrival] arrivals  # by node of `table`; the start is the first
    cdef NodeTable table
    cdef Heap heap
    cdef ClusterSearch cluster_search
    cdef vector[int32_t] exits  # scratch for `trace`
    cdef vector[Waypoint] waypoints  # from the start to the goal, after `trace`

    cdef int begin(
        self, const GraphView* view, SearchStats* stats, Segment ends, Address start, Address goal, double scale
    ) except -1 nogil
    cdef int step(self) except -1 nogil
    cdef int trace(self) except -1 nogil
    cdef inline uint64_t entry_of(self, int32_t index) noexcept nogil
    cdef int32_t widest_crossing(self, const PortalTable* table, Address part) noexcept nogil
    cdef double factor_in(self, Int3 corner, const Part* part) noexcept nogil
    cdef void arrive_cheaply(self, const Arrival* here, Arrival* there, Box room) noexcept nogil
    cdef void smooth(self) noexcept nogil
    cdef int expand(self, int32_t index) except -1 nogil
    cdef inline bint is_closed(self, Address portal) noexcept nogil
    cdef int relax(self, Arrival arrival, Address portal) except -1 nogil
