"""How a fixed wing moves through the air. Lengths are in voxels, and along the plan view unless they say otherwise.

Curvature and slope change linearly along a span, so bank and pitch change at bounded rates. A turn rolls in, holds its
bank and rolls out; a small one rolls out before it has reached full bank. Headings are anticlockwise from x.

From a fixed wing's legs to spans, and along those by Gaussian quadrature.
"""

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

cdef double[4] NODES = [0.06943184420297371, 0.33000947820757187, 0.6699905217924281, 0.9305681557970262]  # Gauss's
cdef double[4] WEIGHTS = [0.17392742256872692, 0.32607257743127305, 0.32607257743127305, 0.17392742256872692]
cdef double QUADRATURE_TURN = 0.2  # radians over which those are exact to 1e-12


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
