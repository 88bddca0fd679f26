"""How a fixed wing moves through the air. Lengths are in voxels, and along the plan view unless they say otherwise.

Curvature and slope change linearly along a span, so bank and pitch change at bounded rates. A turn rolls in, holds its
bank and rolls out; a small one rolls out before it has reached full bank. Headings are anticlockwise from x.
"""

from libc.math cimport asinh, cos, fabs, sin, sqrt

from navkit._core.vectors cimport Vec3, dot, plus, scaled

cdef enum:
    MAX_SPANS = 12  # of a leg

cdef struct Airframe:
    double curvature  # the most, in radians per length
    double sharpness  # the most change of curvature per length
    double climb  # the steepest slopes, both above 0
    double descent
    double pitching  # the most change of slope per length
    Vec3 wind  # as a share of the airspeed
    double centre_ahead  # of a turn at full bank, from where its roll begins
    double centre_aside  # toward the inside of the turn

cdef struct Pose:  # with level wings
    Vec3 place  # over the ground
    double heading  # in radians, and in the air
    double slope  # rise over run, in the air

cdef struct Span:
    Pose start
    double curvature  # at the start, to the left
    double sharpness  # the change of curvature per length
    double pitching  # and of slope
    double length

cdef struct Leg:  # a turn, a straight or a second turn, and a last turn; turns are in radians, to the left
    Pose start
    double first
    double straight  # its length; 0 where there is a middle turn
    double middle
    double last
    double slope  # that it pitches to and holds,
    double end_slope  # before it pitches to this
    double length  # of the whole


cdef inline double full_turn(const Airframe* air) noexcept nogil:
    """The least that reaches full bank."""
    return air.curvature * air.curvature / air.sharpness


cdef inline double turn_length(const Airframe* air, double turn) noexcept nogil:
    if fabs(turn) < full_turn(air):
        return 2 * sqrt(fabs(turn) / air.sharpness)
    return fabs(turn) / air.curvature + air.curvature / air.sharpness


cdef inline double turn_chord(const Airframe* air, double turn) noexcept nogil:
    """How far a turn leads along the heading that it has halfway. For a small one, a series of Fresnel's integral."""
    cdef double half = fabs(turn) / 2, term = 1, total = 1
    cdef int n = 0
    if 2 * half >= full_turn(air):
        return 2 * (air.centre_ahead * cos(half) + air.centre_aside * sin(half))
    while fabs(term) > 1e-17:
        n += 4
        term *= -4 * half * half / ((n - 1) * (n + 1))
        total += term
    return total * turn_length(air, turn)


cdef inline double air_length(double length, double slope, double end_slope) noexcept nogil:
    """In three dimensions, of a stretch whose slope changes evenly."""
    cdef double middle = (slope + end_slope) / 2, change = end_slope - slope, square = 1 + middle * middle
    if fabs(change) < 1e-3:
        return length * sqrt(square) * (1 + change * change / (24 * square * square))
    cdef double area = end_slope * sqrt(1 + end_slope * end_slope) - slope * sqrt(1 + slope * slope)
    return length * (area + asinh(end_slope) - asinh(slope)) / (2 * change)


cdef inline double leg_air_length(const Airframe* air, const Leg* leg) noexcept nogil:
    cdef double first = fabs(leg.slope - leg.start.slope) / air.pitching
    cdef double last = fabs(leg.end_slope - leg.slope) / air.pitching
    cdef double ramps = air_length(first, leg.start.slope, leg.slope) + air_length(last, leg.slope, leg.end_slope)
    return ramps + (leg.length - first - last) * sqrt(1 + leg.slope * leg.slope)


cdef inline Vec3 ground_way(const Airframe* air, Pose pose) noexcept nogil:
    """The change of place per length."""
    cdef Vec3 drift = scaled(air.wind, sqrt(1 + pose.slope * pose.slope))
    return plus(Vec3(cos(pose.heading), sin(pose.heading), pose.slope), drift)


cdef inline double least_air_length(const Airframe* air, Vec3 offset) noexcept nogil:
    """To move so far over the ground, if turns took no room."""
    cdef double along = dot(offset, air.wind), calm = 1 - dot(air.wind, air.wind)
    cdef double straight = (sqrt(along * along + calm * dot(offset, offset)) - along) / calm
    cdef double slope = air.climb if offset.z > 0 else -air.descent
    cdef double rate = slope / sqrt(1 + slope * slope) + air.wind.z
    return max(straight, offset.z / rate if rate * offset.z > 0 else 1e6 * fabs(offset.z))


cdef Airframe airframe_of(
    double radius, double sharpness, double climb, double descent, double pitching, Vec3 wind
) noexcept nogil
cdef int spans_of(const Airframe* air, const Leg* leg, Span* spans) noexcept nogil
cdef Span cut_off(const Airframe* air, Span* span, double most_turn) noexcept nogil
cdef Pose end_of(const Airframe* air, Span span) noexcept nogil
