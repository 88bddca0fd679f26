cimport cython
from libcpp.vector cimport vector

from navkit._core.clearance cimport Clearance
from navkit._core.pacing cimport Bend
from navkit._core.ramps cimport Limits
from navkit._core.vectors cimport Vec3, minus, unit


@cython.final
cdef class Polygon:
    cdef Clearance clearance
    cdef Limits limits
    cdef vector[Bend] bends  # at least two; every leg between them is clear at all times

    cdef void remeasure(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil
    cdef bint joins(self, Vec3 before, Vec3 place, Vec3 after) noexcept nogil
    cdef bint rounds(self, Bend* bend, double speed) noexcept nogil
    cdef double slower(self, double speed) noexcept nogil
    cdef Py_ssize_t prove(self) except -2 nogil


cdef inline Vec3 outward_of(const Bend* first, const Bend* last) noexcept nogil:
    """Away from the inside of the turn that these bends, and those between them, make together."""
    return unit(minus((first - 1).direction, last.direction))
