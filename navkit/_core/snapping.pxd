from navkit._core.space cimport Space
from navkit._core.vectors cimport Vec3


cdef bint only_leaves(const Space* barrier, Vec3 place, Vec3 target) noexcept nogil
