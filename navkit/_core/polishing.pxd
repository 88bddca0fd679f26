from navkit._core.polygon cimport Polygon


cdef int minimise_time(Polygon polygon) except -1 nogil
