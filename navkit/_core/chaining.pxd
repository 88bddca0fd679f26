cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from navkit._core.airway cimport LegChecker, ClearLeg
from navkit._core.heap cimport Heap
from navkit._core.wing cimport Pose, Span

cdef struct Terminal:  # a way to begin or end one section of a flight
    Pose pose  # a goal's heading and slope are NaN where they are free
    Span lead  # rolls out of a loiter or into it; else of no length
    double cost  # of the lead
    bint may_turn  # whether a start's heading is free

cdef struct Chain:  # legs from a start to a goal
    vector[ClearLeg] legs
    int start  # in `starts`
    int goal  # in `goals`
    double cost  # with their leads; infinite where there is none

cdef struct Station:  # a pose that a chain may pass
    Pose pose
    int rank  # legs lead to higher ones
    double rest  # the least that is left from it
    double cost  # from a start; infinite until it is reached
    int32_t parent  # the station before it, or NONE
    ClearLeg arrival  # the leg from there


@cython.final
cdef class ChainFitter:
    cdef LegChecker checker
    cdef vector[Terminal] starts
    cdef vector[Terminal] goals
    cdef vector[Station] stations  # the starts, those that were given, and the goals
    cdef Heap heap
    cdef int farthest  # the highest rank that the last fit came to

    cdef int fit(self, const vector[Station]* stations, int patience, Chain* best) except -1 nogil
    cdef int leave(self, int32_t index) except -1 nogil
    cdef inline Pose departure(self, int32_t index, Pose target) noexcept nogil
    cdef int trace(self, int32_t index, int32_t first_goal, Chain* chain) except -1 nogil
    cdef int shorten(self, Chain* chain) except -1 nogil
    cdef int skip_knots(self, Chain* chain) except -1 nogil
    cdef Pose target_of(self, const Chain* chain, size_t leg) noexcept nogil
    cdef int explore(self, Chain* chain, size_t knot, double step) except -1 nogil
    cdef bint try_pose(self, Chain* chain, size_t knot, Pose pose) except -1 nogil
    cdef int aim_start(self, Chain* chain) except -1 nogil


cdef Pose pose_toward(LegChecker checker, Pose pose, Pose target) noexcept nogil
