from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from navkit._core.ramps cimport Limits, Ramp, ramp_from, ramp_time
from navkit._core.vectors cimport Vec3, minus, scaled

cdef enum:
    NO_STOP = -1

cdef struct Bend:  # a corner of a flight's polygon, rounded by one ramp between equal speeds, and the leg after it
    Vec3 place
    double cap  # the most speed that it may be flown at, in voxels a second; may be infinite
    double speed  # as `pace` has set it
    double proved  # the speed at which its ramp is known to be clear; 0 once it or a neighbour has moved
    int32_t stop  # which of the request's places it is, or NO_STOP
    bint is_fixed  # in place
    bint is_pinned  # in speed, to its cap, which is above 0
    bint is_contact  # the leg is a take-off, a landing or a link: between two stops at rest, and not tested
    double turn  # the distance between the directions before and after it: 2 for a reversal
    Vec3 direction  # of the leg
    double length
    double cruise  # the most speed in that direction

cdef struct Cruise:  # the speeds that may be held along a leg
    double least
    double most


cdef Cruise cruise_of(const Limits* limits, const Bend* bend) noexcept nogil
cdef void measure_bends(
    const Limits* limits, Bend* bends, Py_ssize_t count, Py_ssize_t first, Py_ssize_t last
) noexcept nogil
cdef Py_ssize_t pace(const Limits* limits, Bend* bends, Py_ssize_t count) noexcept nogil
cdef double peak_speed(const Limits* limits, const Bend* bend) noexcept nogil
cdef double flight_time(const Limits* limits, const Bend* bends, Py_ssize_t count) noexcept nogil


cdef inline Bend free_bend(Vec3 place) noexcept nogil:
    return Bend(place, INFINITY, 0, 0, NO_STOP, False, False, False, 0, Vec3(0, 0, 0), 0, 0)


cdef inline double reach_at(const Limits* limits, double turn, double speed) noexcept nogil:
    """How much of each leg a corner's ramp takes."""
    return speed * ramp_time(limits, turn * speed) / 2


cdef inline double straight_length(const Limits* limits, const Bend* bend) noexcept nogil:
    """Of the leg after the bend, between the two corners' ramps."""
    return bend.length - reach_at(limits, bend.turn, bend.speed) - reach_at(limits, bend[1].turn, bend[1].speed)


cdef inline Ramp ramp_round(const Limits* limits, const Bend* bend, double speed) noexcept nogil:
    """For a bend that turns. The ramp is symmetric in time, so it ends on the next leg."""
    cdef Vec3 before = (bend - 1).direction
    cdef Vec3 entry = minus(bend.place, scaled(before, reach_at(limits, bend.turn, speed)))
    return ramp_from(limits, entry, scaled(before, speed), scaled(bend.direction, speed), bend.turn * speed)


cdef inline bint is_in_flight(const Bend* bends, size_t i, size_t count) noexcept nogil:
    """Whether a leg beside the bend is one that is tested."""
    return i > 0 and not bends[i - 1].is_contact or i + 1 < count and not bends[i].is_contact
