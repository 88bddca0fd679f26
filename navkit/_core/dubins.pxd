from navkit._core.wing cimport Pose

cdef struct Word:  # in radians, to the left, and in radii
    double first
    double straight
    double middle
    double last
    double length  # infinite if there is no such path


cdef Word turns_only(Pose start, Pose goal, double radius, int side) noexcept nogil
cdef Word shortest_word(Pose start, Pose goal, double radius) noexcept nogil
