"""From a fixed wing's legs to spans, and along those by Gaussian quadrature. The model is in `wing.pxd`."""

from libc.math cimport INFINITY, M_PI, ceil, copysign

cdef double[4] NODES = [0.06943184420297371, 0.33000947820757187, 0.6699905217924281, 0.9305681557970262]  # Gauss's
cdef double[4] WEIGHTS = [0.17392742256872692, 0.32607257743127305, 0.32607257743127305, 0.17392742256872692]
cdef double QUADRATURE_TURN = 0.2  # radians over which those are exact to 1e-12


cdef Airframe airframe_of(
    double radius, double sharpness, double climb, double descent, double pitching, Vec3 wind
) noexcept nogil:
    """One that rolls so slowly that it has turned a right angle by full bank never banks more."""
    cdef double curvature = min(1 / radius, sqrt(M_PI * sharpness))
    cdef Airframe air = Airframe(curvature, sharpness, climb, descent, pitching, Vec3(0, 0, 0), 0, 0)
    cdef Pose banked = end_of(&air, Span(Pose(Vec3(0, 0, 0), 0, 0), 0, sharpness, 0, curvature / sharpness))
    air.centre_ahead = banked.place.x - sin(banked.heading) / curvature
    air.centre_aside = banked.place.y + cos(banked.heading) / curvature
    air.wind = wind
    return air


cdef inline double heading_at(const Span* span, double length) noexcept nogil:
    return span.start.heading + length * (span.curvature + length * span.sharpness / 2)


cdef Span cut_off(const Airframe* air, Span* span, double most_turn) noexcept nogil:
    """Takes the first of the equal parts in which heading and slope change by no more than `most_turn`."""
    cdef double curvature = max(fabs(span.curvature), fabs(span.curvature + span.sharpness * span.length))
    cdef double parts = max(ceil(span.length * max(curvature, fabs(span.pitching)) / most_turn - 1e-9), 1.0)
    cdef double length = span.length / parts, slope = span.start.slope + span.pitching * length, heading
    cdef Vec3 shift = Vec3(0, 0, length * (span.start.slope + slope) / 2)
    cdef Span part = span[0]
    cdef int i
    for i in range(4 if curvature else 1):
        heading = heading_at(span, NODES[i] * length)
        shift.x += (WEIGHTS[i] if curvature else 1) * length * cos(heading)
        shift.y += (WEIGHTS[i] if curvature else 1) * length * sin(heading)
    if dot(air.wind, air.wind):
        shift = plus(shift, scaled(air.wind, air_length(length, span.start.slope, slope)))
    span.start = Pose(plus(span.start.place, shift), heading_at(span, length), slope)
    span.curvature, span.length = span.curvature + span.sharpness * length, span.length - length
    part.length = length
    return part


cdef Pose end_of(const Airframe* air, Span span) noexcept nogil:
    while span.length > 0:
        cut_off(air, &span, QUADRATURE_TURN)
    return span.start


cdef int add_turn(const Airframe* air, double turn, Span* spans) noexcept nogil:
    cdef double rolling = min(sqrt(fabs(turn) / air.sharpness), air.curvature / air.sharpness)
    cdef double sharpness = copysign(air.sharpness, turn)
    cdef int i
    for i in range(3 if turn else 0):
        spans[i].curvature, spans[i].sharpness = sharpness * rolling if i else 0, sharpness * (1 - i)
        spans[i].length = max(turn_length(air, turn) - 2 * rolling, 0.0) if i == 1 else rolling
    return 3 if turn else 0


cdef int spans_of(const Airframe* air, const Leg* leg, Span* spans) noexcept nogil:
    """Returns how many. Their starts are not set: each begins where the last one ends."""
    cdef Span[10] level
    cdef int count = add_turn(air, leg.first, level), made = 0, stage = 0, i
    level[count].curvature, level[count].sharpness, level[count].length = 0, 0, leg.straight
    count += 1 + add_turn(air, leg.middle, level + count + 1)
    count += add_turn(air, leg.last, level + count)
    cdef double first = leg.slope - leg.start.slope, last = leg.end_slope - leg.slope, done = 0, length
    cdef double[3] ends = [fabs(first) / air.pitching, leg.length - fabs(last) / air.pitching, INFINITY]
    cdef double[3] rates = [copysign(air.pitching, first), 0, copysign(air.pitching, last) if last else 0]
    for i in range(count):
        while level[i].length > 0:
            length = min(level[i].length, ends[stage] - done)
            if length > 0:
                spans[made] = level[i]
                spans[made].pitching, spans[made].length = rates[stage], length
                made, done = made + 1, done + length
                level[i].curvature += level[i].sharpness * length
                level[i].length -= length
            stage += level[i].length > 0
    return made
