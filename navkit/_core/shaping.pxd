from navkit._core.polygon cimport Polygon


cdef int shape(Polygon polygon) except -1 nogil
cdef int follow_flow(Polygon polygon) except -1 nogil
