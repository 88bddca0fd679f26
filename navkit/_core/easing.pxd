cimport cython
from libcpp.vector cimport vector

from navkit._core.meter cimport CostIntegrator
from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3

cdef struct Knot:
    Vec3 place
    double cost  # of the leg after it
    double step  # of its next moves, in voxels; 0 once it has settled


@cython.final
cdef class CostOptimizer:
    cdef const Space* space
    cdef CostIntegrator* integrator
    cdef vector[Knot] knots
    cdef vector[Knot] spare  # scratch for `add_knots`
    cdef double least_gain  # of cost, for which a knot is moved

    cdef int optimize(self, const Space* space, CostIntegrator* integrator, vector[Vec3]* path) except -1 nogil
    cdef double total(self) noexcept nogil
    cdef inline bint overpays(self, const Knot* knot) noexcept nogil
    cdef int add_knots(self) except -1 nogil
    cdef void drop_knots(self) noexcept nogil
    cdef void explore(self, Knot* knot) noexcept nogil
    cdef bint try_moving(self, Knot* knot, Vec3 shift) noexcept nogil
