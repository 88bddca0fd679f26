from navkit._core.polygon cimport Polygon


cdef void polish(Polygon polygon) noexcept nogil
