cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.airway cimport LegChecker
from navkit._core.chaining cimport Chain, ChainFitter
from navkit._core.frontier cimport NodeTable
from navkit._core.glide cimport CoarseHeuristic
from navkit._core.heap cimport Heap
from navkit._core.vectors cimport Vec3
from navkit._core.wing cimport Leg, Pose

cdef struct Move:  # a turn and a straight, seen from above
    double turn  # in radians, to the left
    double straight  # in voxels, as is the rest
    double length
    double ahead  # where it leads
    double aside  # to the left

cdef struct State:
    Pose pose
    double cost  # from a start
    float rest  # as estimated
    int32_t parent  # for a start, the complement of its terminal
    int32_t move  # that led to it, with its slope


@cython.final
cdef class PoseSearch:
    cdef LegChecker checker
    cdef ChainFitter fitter
    cdef CoarseHeuristic heuristic  # None where the straight way is guide enough
    cdef Vec3 cell  # states in one cell and of like heading count as one
    cdef double greed  # the heuristic's scale
    cdef vector[Move] moves
    cdef vector[State] states
    cdef NodeTable closed  # the cells that are taken
    cdef Heap heap
    cdef int32_t nearest  # the state with the least rest
    cdef int64_t expansions

    cdef int begin(self, double fineness, double greed) except -1 nogil
    cdef int step(self, Chain* best) except -1 nogil
    cdef uint64_t key_of(self, Pose pose) noexcept nogil
    cdef Leg leg_from(self, Pose pose, int move) noexcept nogil
    cdef double rest_from(self, Pose pose, double otherwise) noexcept nogil
    cdef bint add_state(self, int32_t parent, int move, double most) except -1 nogil
    cdef inline bint is_taken(self, Pose pose) noexcept nogil
    cdef int expand(self, int32_t index) except -1 nogil
    cdef int try_goals(self, int32_t index, Chain* best) except -1 nogil
    cdef int trace(self, int32_t index, Chain* chain) except -1 nogil
