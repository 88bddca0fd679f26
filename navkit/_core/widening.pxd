from libcpp.vector cimport vector

from navkit._core.clearance cimport Clearance
from navkit._core.pacing cimport Bend


cdef bint widen(const Clearance* clearance, const vector[Bend]* path, vector[Bend]* wide) except -1 nogil
