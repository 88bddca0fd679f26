"""The speed at each bend of a polygon, such that all ramps fit on their legs. Speeds only fall from their caps."""

cdef enum:
    NO_STOP = -1

cdef struct Bend:  # a corner of a flight's polygon, rounded by one ramp between equal speeds, and the leg after it
    Vec3 place
    double cap  # the most speed that it may be flown at, in voxels a second; may be infinite
    double speed  # as `pace` has set it
    double proved  # the speed at which its ramp is known to be clear; 0 once it or a neighbour has moved
    int32_t stop  # which of the request's places it is, or NO_STOP
    int32_t section  # the last such place up to here
    bint is_fixed  # in place
    bint is_pinned  # in speed, to its cap, which is above 0
    bint is_contact  # the leg is a take-off, a landing or a link: between two stops at rest, and not tested
    double turn  # the distance between the directions before and after it: 2 for a reversal
    Vec3 direction  # of the leg
    double length
    double cruise  # the most speed in that direction
    double time  # of arrival, as far as a changing flow needs it; below 0 until it is measured

cdef struct Cruise:  # the speeds that may be held along a leg
    double least
    double most
    double arrival  # at its end, at the most that may be held at each place

cdef double STRAIGHT_ON = 1e-12  # a turn that is only rounding
cdef double PRECISION = 1e-3  # of speeds, as a share
cdef double LEAST_SPURT = 1.02  # a leg between two corners speeds up by this factor, or not at all

cdef enum:
    MAX_HALVINGS = 200
    BRAKING_STEPS = 32


cdef inline Bend free_bend(Vec3 place) noexcept nogil:
    return Bend(place, INFINITY, 0, 0, NO_STOP, 0, False, False, False, 0, Vec3(0, 0, 0), 0, 0, -1)


cdef inline double leaving_time(const Limits* limits, const Bend* bend) noexcept nogil:
    return bend.time + (0 if bend.stop == NO_STOP else limits.holds[bend.stop])


cdef inline void set_clock(const Limits* limits, const Clearance* clearance, const Bend* bend) noexcept nogil:
    """Legs that are priced next set off from the bend."""
    if is_changing(limits.flow):
        clearance.integrator.clock = leaving_time(limits, bend)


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


cdef void measure_bends(
    const Limits* limits, Bend* bends, Py_ssize_t count, Py_ssize_t first, Py_ssize_t last
) noexcept nogil:
    """Measures the legs and turns that depend on the places of the bends from `first` to `last`."""
    cdef Bend* bend
    cdef Cruise cruise
    cdef Py_ssize_t i
    for i in range(max(first - 1, 0), min(last + 1, count - 1)):
        bend = &bends[i]
        if i:
            bend.section = max(bend.stop, bends[i - 1].section)
        bend.length = distance(bend.place, bends[i + 1].place)
        bend.direction = scaled(minus(bends[i + 1].place, bend.place), 1 / bend.length if bend.length else 0)
        cruise = cruise_of(limits, bend, False)
        bend.cruise = cruise.least if bend.length else 0
        if bend[1].time < 0:
            bend[1].time = cruise.arrival
    for i in range(max(first - 1, 1), min(last + 2, count - 1)):
        bend = &bends[i]
        bend.turn, bend.proved = distance(bends[i - 1].direction, bend.direction), 0
        if bend.turn < STRAIGHT_ON:
            bend.turn = 0


cdef inline double cruise_along(const Limits* limits, Vec3 direction, Vec3 flow) noexcept nogil:
    cdef double rate = limits.climb + flow.z if direction.z > 0 else limits.descent - flow.z
    cdef double speed = ground_speed(flow, direction, limits.speed) if limits.flow else limits.speed
    return speed if speed * abs(direction.z) <= rate else max(rate, 1e-3 * speed) / abs(direction.z)


cdef Cruise cruise_of(const Limits* limits, const Bend* bend, bint is_timed) noexcept nogil:
    """On the leg after it. A current that varies is sampled, so the trajectory must be proved afterward.

    `is_timed` tells that the next bend's time is that of a paced flight.
    """
    cdef Cruise cruise = Cruise(INFINITY, 0, leaving_time(limits, bend))
    cdef int steps = 0, i
    cdef Vec3 flow = Vec3(0, 0, 0), place
    cdef double speed = 0, fastest = limits.fastest[bend.section] / max(hypot(bend.direction.x, bend.direction.y), 1e-9)
    if limits.flow and limits.flow.step < INFINITY:
        steps = <int>min(2 * samples_along(limits.flow, bend.direction, bend.length), 1e4) + 1
    for i in range(steps + 1):
        if limits.flow:
            place = plus(bend.place, scaled(bend.direction, bend.length * i / max(steps, 1)))
            cruise.arrival += bend.length / (steps * speed) if i else 0
            flow = scaled(flow_at(limits.flow, place, cruise.arrival), limits.drift)
        speed = min(cruise_along(limits, bend.direction, flow), fastest)
        cruise.least, cruise.most = min(cruise.least, speed), max(cruise.most, speed)
    if is_changing(limits.flow) and is_timed and bend[1].time > cruise.arrival:  # its ramps make it later
        flow = scaled(flow_at(limits.flow, bend[1].place, bend[1].time), limits.drift)
        cruise.least = min(cruise.least, cruise_along(limits, bend.direction, flow))
    return cruise


cdef inline bint fits(const Limits* limits, const Bend* bend, double speed, double next_speed) noexcept nogil:
    cdef double corners = reach_at(limits, bend.turn, speed) + reach_at(limits, bend[1].turn, next_speed)
    return corners + ramp_length(limits, speed, next_speed) <= bend.length


cdef void slow_down(const Limits* limits, Bend* bend) noexcept nogil:
    """Lowers the higher of a leg's two speeds until the leg fits, and both once they are equal."""
    cdef double low = 0, high = max(bend.speed, bend[1].speed), ceiling
    for _ in range(MAX_HALVINGS):
        ceiling = (low + high) / 2
        if fits(limits, bend, min(bend.speed, ceiling), min(bend[1].speed, ceiling)):
            low = ceiling
        else:
            high = ceiling
        if high - low < PRECISION * high:
            break
    bend.speed, bend[1].speed = min(bend.speed, low), min(bend[1].speed, low)


cdef bint give_way(const Limits* limits, Bend* bend) noexcept nogil:
    """Lowers the speed at the end of a leg that is not pinned. Braking a little may take more room than a full stop."""
    cdef Bend* other = bend + 1 if bend.is_pinned else bend
    cdef double highest = other.speed
    cdef int step
    if other.is_pinned:
        return False
    for step in range(BRAKING_STEPS - 1, -1, -1):
        other.speed = highest * step / BRAKING_STEPS
        if fits(limits, bend, bend.speed, bend[1].speed):
            return True
    return False


cdef Py_ssize_t pace(const Limits* limits, Bend* bends, Py_ssize_t count) noexcept nogil:
    """Sets the speeds. Returns -1, or else a pinned bend whose speed cannot be kept."""
    cdef Py_ssize_t i
    cdef Bend* bend
    for i in range(count):
        bends[i].speed = bends[i].cap
        if not bends[i].is_pinned:
            bends[i].speed = min(bends[i].cap, bends[max(i - 1, 0)].cruise, bends[min(i, count - 2)].cruise)
    i = 0
    while i < count - 1:
        bend = &bends[i]
        if fits(limits, bend, bend.speed, bend[1].speed):
            i += 1
            continue
        if not (bend.is_pinned or bend[1].is_pinned):
            slow_down(limits, bend)
        elif not give_way(limits, bend):
            return i if bend.is_pinned else i + 1
        i = max(i - 1, 0)
    return -1


cdef inline double spurt_length(const Limits* limits, const Bend* bend, double peak) noexcept nogil:
    return ramp_length(limits, bend.speed, peak) + ramp_length(limits, peak, bend[1].speed)


cdef double peak_speed(const Limits* limits, const Bend* bend) noexcept nogil:
    """On the straight part of the leg after a paced bend."""
    cdef double ends = max(bend.speed, bend[1].speed), room = straight_length(limits, bend)
    cdef double low = ends, high = max(bend.cruise, ends), peak
    if spurt_length(limits, bend, high) <= room:
        return high
    if ends and spurt_length(limits, bend, ends * LEAST_SPURT) > room:
        return ends
    for _ in range(MAX_HALVINGS):
        peak = (low + high) / 2
        if spurt_length(limits, bend, peak) <= room:
            low = peak
        else:
            high = peak
        if high - low < PRECISION * high:
            break
    return low


cdef double flight_time(const Limits* limits, const Bend* bends, Py_ssize_t count) noexcept nogil:
    """From the middle of the first paced bend to the middle of the last."""
    cdef double total = 0, peak
    cdef const Bend* bend
    cdef Py_ssize_t i
    for i in range(count - 1):
        bend = &bends[i]
        peak = peak_speed(limits, bend)
        total += (ramp_time(limits, bend.turn * bend.speed) + ramp_time(limits, bend[1].turn * bend[1].speed)) / 2
        total += ramp_time(limits, peak - bend.speed) + ramp_time(limits, peak - bend[1].speed)
        if peak:
            total += (straight_length(limits, bend) - spurt_length(limits, bend, peak)) / peak
    return total
