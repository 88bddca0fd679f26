from libcpp.vector cimport vector

from navkit._core.clearance cimport Clearance
from navkit._core.pacing cimport Bend
from navkit._core.vectors cimport Vec3


cdef Vec3 inset(const Clearance* clearance, Vec3 place) noexcept nogil
cdef bint widen(const Clearance* clearance, const vector[Bend]* path, vector[Bend]* wide) except -1 nogil
cdef int drop_needless(const Clearance* clearance, vector[Bend]* path) except -1 nogil
