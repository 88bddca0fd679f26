from navkit._core.polygon cimport Polygon


cdef int polish(Polygon polygon) except -1 nogil
