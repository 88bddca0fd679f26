cimport cython
from libcpp.vector cimport vector

from navkit._core.clearance cimport Clearance, Cubic
from navkit._core.meter cimport CostIntegrator
from navkit._core.steering cimport TurnRange
from navkit._core.wing cimport Airframe, Leg, Pose, Span

cdef struct Stretch:  # of a leg, as a cubic over the ground
    Cubic cubic
    double blur  # how far the leg may be from it, in voxels
    double air_length  # in three dimensions

cdef struct ClearLeg:  # a leg that is proved clear
    Leg leg
    Pose end
    double cost  # infinite where there is none


@cython.final
cdef class LegChecker:
    cdef Airframe air
    cdef Clearance clearance
    cdef CostIntegrator integrator
    cdef vector[Stretch] stretches  # scratch for `cost_of_spans`

    cdef double cost_of_spans(self, Span* spans, int count, Pose* pose, double most) except -1 nogil
    cdef int fly(self, const Leg* leg, double most, ClearLeg* result) except -1 nogil
    cdef int join(self, Pose start, Pose goal, TurnRange turn_range, double most, ClearLeg* result) except -1 nogil
    cdef double least_cost(self, Pose start, Pose goal) noexcept nogil
    cdef bint is_free(self, Pose pose) noexcept nogil
