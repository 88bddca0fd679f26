cimport cython

from navkit._core.segments cimport Box
from navkit._core.space cimport Space, Tier
from navkit._core.vectors cimport Int3, Vec3

cdef struct Shell:  # where a climber's centre may be; distances are from the occupied voxels
    const Space* solid
    const Space* rules  # NULL without hard rules
    Box room  # the bounds for its centre
    double inner  # the least, in voxels
    double riding  # of berths and corners: far enough that a step between two of them cannot dip below `inner`
    double outer  # the most

cdef struct Contact:  # the nearest occupied point to a place
    Vec3 point
    Box box  # the occupied cube that it is on
    double gap  # infinite if there is none in reach

cdef struct ShellPoint:  # the place that stands for a voxel of the shell
    Vec3 place
    Vec3 outward  # a unit vector from the nearest occupied point
    bint exists  # if not, the rest means nothing


@cython.final
cdef class ClimbSpace:
    cdef Shell shell
    cdef Tier solid
    cdef Tier rules


cdef Contact contact_of(const Space* solid, Vec3 place, double limit) noexcept nogil
cdef bint is_allowed(const Shell* shell, Vec3 place) noexcept nogil
cdef ShellPoint shell_point_of(const Shell* shell, Int3 voxel) noexcept nogil
cdef bint ride(const Shell* shell, Vec3* place) noexcept nogil
cdef bint is_leg(const Shell* shell, Vec3 a, Vec3 b) noexcept nogil
cdef bint is_step(const Shell* shell, Vec3 a, Vec3 b) noexcept nogil
