from libcpp.vector cimport vector

cdef struct HeightGrid:  # in world metres
    const double* heights  # indexed [x, y]; NaN where there is none
    Py_ssize_t width
    Py_ssize_t depth
    double west  # of the first cell's corner
    double south
    double dx
    double dy

cdef struct Relief:  # of a surface over a rectangle; `low` is above `high` where it has no height
    double low
    double high
    double slope  # the steepest, as rise over run


cdef class Surfaces:
    cdef list arrays  # which `grids` point into
    cdef vector[HeightGrid] grids

    cdef double top_at(self, double x, double y) noexcept nogil
    cdef Relief top_relief(self, double west, double south, double side) noexcept nogil
