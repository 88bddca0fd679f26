"""Turns a taut path into a polygon whose corners can be rounded at speed.

A taut path hugs obstacles with clusters of small corners, and rounding one inward would collide. So clusters are merged
into single corners, and each corner is moved outward by as much as its ramp will cut.
"""

cdef double REVERSAL = 1.93  # a turn of 150 degrees: a stop that turns more is not flown through
cdef double NO_TURN = 1e-7  # a ramp round so small a turn misses its corner by less than rounding does
cdef double SHORTEST_FLANK = 2.0 ** -6  # voxels
cdef double UNEVEN = 1.007  # a leg is flown at its least speed, so this bounds the time that is lost
cdef double FAR_STRICTER = 0.01  # as a ratio of tolerances
cdef double SWING_STEP = 0.45  # as a share of the ramp's sag
cdef double SETTLED = 2e-4  # as a share of the speed

cdef enum:
    TIMING_ROUNDS = 12
    MERGE_PASSES = 6
    MERGE_TRIES = 6
    SWING_STEPS = 4


cdef int follow_flow(Polygon polygon) except -1 nogil:
    """Halves each leg along which a current changes the speed that can be held, while there is room to change it."""
    cdef const Limits* limits = &polygon.limits
    cdef const Bend* bend
    cdef Cruise cruise
    cdef double room
    cdef bint is_free
    cdef size_t i = 0
    while i + 1 < polygon.bends.size():
        check_signals_at(i)
        bend = &polygon.bends[i]
        cruise = cruise_of(limits, bend, False)
        room = ramp_length(limits, cruise.least, cruise.most)
        room = max(room, reach_at(limits, max(bend.turn, bend[1].turn), min(cruise.most, max(bend.cap, bend[1].cap))))
        is_free = not (bend.is_contact or bend.is_pinned or bend[1].is_pinned)
        if is_free and cruise.most > UNEVEN * cruise.least and bend.length > 4 * room:
            polygon.bends.insert(polygon.bends.begin() + i + 1, free_bend(lerp(bend.place, bend[1].place, 0.5)))
            polygon.remeasure(i + 1, i + 1)
        else:
            i += 1


cdef Py_ssize_t keep_time(Polygon polygon) except -2 nogil:
    """In a changing flow, speeds and times depend on each other. Returns as `prove` does, once they agree."""
    cdef const Limits* limits = &polygon.limits
    cdef Bend* bends = polygon.bends.data()
    cdef Py_ssize_t stuck = -1
    cdef double change, cruise
    cdef size_t i
    for _ in range(TIMING_ROUNDS):
        change = 0
        for i in range(polygon.bends.size() - 1):
            check_signals_at(i)
            bends[i + 1].time = leaving_time(limits, &bends[i]) + flight_time(limits, &bends[i], 2)
        for i in range(polygon.bends.size() - 1):
            cruise = cruise_of(limits, &bends[i], True).least if bends[i].length else 0
            change, bends[i].cruise = max(change, fabs(cruise - bends[i].cruise)), cruise
        stuck = polygon.prove()
        if stuck >= 0 or change < SETTLED * limits.speed:
            break
    return stuck


cdef int shape(Polygon polygon) except -1 nogil:
    """Sets the places and the caps of the bends."""
    if is_changing(polygon.limits.flow):
        polygon.remeasure(0, polygon.bends.size() - 1)
    drop_needless(&polygon.limits, &polygon.clearance, &polygon.bends)
    polygon.remeasure(0, polygon.bends.size() - 1)
    drop_straight_leads(polygon)
    merge_bends(polygon)
    flank_stops(polygon)
    return swing_wide(polygon)


cdef inline bint is_lead(const Bend* bend) noexcept nogil:
    """Whether it ends the straight leg that gives a stop its velocity."""
    return bend.stop == NO_STOP and ((bend - 1).is_pinned or (bend + 1).is_pinned)


cdef inline bint is_flown_through(const Bend* bend) noexcept nogil:
    return bend.stop != NO_STOP and bend.cap == INFINITY


cdef inline bint stays_put(const Bend* bend) noexcept nogil:
    return bend.is_fixed and not is_flown_through(bend)


cdef void drop_straight_leads(Polygon polygon) noexcept nogil:
    """Where the way goes straight on, a lead would only cut one ramp in two."""
    cdef size_t i = 1
    cdef const Bend* bend
    while i + 1 < polygon.bends.size():
        bend = &polygon.bends[i]
        if is_lead(bend) and bend.turn < NO_TURN / 100 and stays_put(bend - 1) and stays_put(bend + 1):
            polygon.bends.erase(polygon.bends.begin() + i)
            polygon.remeasure(i, i - 1)
        else:
            i += 1


cdef int merge_bends(Polygon polygon) except -1 nogil:
    """Nearer pairs go first, so that a cluster closes in on its own middle."""
    cdef double span = 0.5
    cdef size_t i
    for _ in range(MERGE_PASSES):
        i = 1
        while i + 2 < polygon.bends.size():
            check_signals_at(i)
            if not (polygon.bends[i].length < span and merge(polygon, i)):
                i += 1
        span *= 4


cdef bint merge(Polygon polygon, Py_ssize_t i) noexcept nogil:
    """Replaces bends i and i + 1 with one, near where their outer legs meet, if their ramps would overlap."""
    cdef Bend* first = &polygon.bends[i]
    cdef Bend* last = first + 1
    cdef double needed = reach_at(&polygon.limits, first.turn, first.cruise)
    needed += reach_at(&polygon.limits, last.turn, first.cruise)
    if first.is_fixed or last.is_fixed or first.length > needed:
        return False
    cdef double share = last.turn / (first.turn + last.turn + 1e-12)
    cdef double offset = first.length * first.turn * share, step = 0.05 + 0.1 * offset
    cdef Vec3 middle = lerp(first.place, last.place, share), outward = outward_of(first, last), place
    cdef Vec3[4] old = [(first - 1).place, first.place, last.place, (last + 1).place]
    cdef Vec3[3] new = [old[0], middle, old[3]]
    set_clock(&polygon.limits, &polygon.clearance, first - 1)
    for _ in range(MERGE_TRIES):
        offset, step = offset + step, 2 * step
        place = new[1] = plus(middle, scaled(outward, offset))
        if not polygon.allows(first.section, place):
            break
        if polygon.joins(old[0], place, old[3]) and not strays(&polygon.clearance, new, 3, old, 4):
            first.place = place
            polygon.bends.erase(polygon.bends.begin() + i + 1)
            polygon.remeasure(i, i)
            return True
    return False


cdef int flank_stops(Polygon polygon) except -1 nogil:
    """A ramp cuts its corner, so a stop that is flown through must lie on a straight leg, and stay on it."""
    cdef size_t i = 1
    while i + 1 < polygon.bends.size():
        check_signals_at(i)
        if not (is_flown_through(&polygon.bends[i]) and polygon.bends[i].turn > NO_TURN):
            i += 1
        elif flank(polygon, i):
            i = max(i - 1, <size_t>1)  # the stop before has a new leg
        else:
            polygon.bends[i].cap = 0
    for i in range(1, polygon.bends.size() - 1):
        if is_flown_through(&polygon.bends[i]):
            polygon.bends[i - 1].is_fixed = polygon.bends[i + 1].is_fixed = True


cdef inline double flank_reach(const Limits* limits, const Bend* leg, Vec3 tangent) noexcept nogil:
    """How far from a stop its flank on one of its legs stands."""
    cdef double wanted = reach_at(limits, 1.4 * distance(leg.direction, tangent), leg.cruise)
    return min(max(wanted, 0.25), 0.3 * leg.length)


cdef bint flank(Polygon polygon, Py_ssize_t i) except -1 nogil:
    """Puts a bend on each side of the stop, in line with it, to do the turning. A short leg gets less of the turn,
    and one with a far smaller tolerance than the other gets none."""
    cdef Bend before = polygon.bends[i - 1], stop = polygon.bends[i], after = polygon.bends[i + 1]
    cdef double ample = 2 * reach_at(&polygon.limits, stop.turn, polygon.limits.speed)
    cdef double room_before = min(before.length, ample), room_after = min(stop.length, ample)
    cdef Vec3 tangent = unit(plus(scaled(before.direction, room_after ** 2), scaled(stop.direction, room_before ** 2)))
    cdef const Section* onward = &polygon.sections[stop.stop]
    if min((onward - 1).tolerance, onward.tolerance) < FAR_STRICTER * max((onward - 1).tolerance, onward.tolerance):
        tangent = stop.direction if onward.tolerance < (onward - 1).tolerance else before.direction
    cdef double back = flank_reach(&polygon.limits, &before, tangent)
    cdef double ahead = flank_reach(&polygon.limits, &stop, tangent)
    cdef Vec3 entry, exit
    set_clock(&polygon.limits, &polygon.clearance, &before)
    while back > SHORTEST_FLANK and not polygon.allows(stop.stop - 1, minus(stop.place, scaled(tangent, back))):
        back *= SLOWER
    while ahead > SHORTEST_FLANK and not polygon.allows(stop.stop, plus(stop.place, scaled(tangent, ahead))):
        ahead *= SLOWER
    while stop.turn < REVERSAL and min(back, ahead) > SHORTEST_FLANK:
        entry, exit = minus(stop.place, scaled(tangent, back)), plus(stop.place, scaled(tangent, ahead))
        if (
            polygon.joins(before.place, entry, stop.place) and polygon.joins(stop.place, exit, after.place)
            and may_move(&polygon.clearance, before.place, entry, stop.place, stop.place)
            and may_move(&polygon.clearance, stop.place, exit, stop.place, after.place)
        ):
            polygon.bends.insert(polygon.bends.begin() + i + 1, free_bend(exit))
            polygon.bends.insert(polygon.bends.begin() + i, free_bend(entry))
            polygon.remeasure(i, i + 2)
            return True
        back, ahead = 0.6 * back, 0.6 * ahead
    return False


cdef int swing_wide(Polygon polygon) except -1 nogil:
    """Caps each bend at the highest speed that its legs are long enough for, and that there is room for."""
    cdef vector[Bend] unhindered
    cdef Bend* bend
    cdef size_t i
    unhindered.assign(polygon.bends.begin(), polygon.bends.end())
    pace(&polygon.limits, unhindered.data(), unhindered.size())
    for i in range(1, polygon.bends.size() - 1):
        check_signals_at(i)
        bend = &polygon.bends[i]
        if bend.stop == NO_STOP:
            bend.cap = unhindered[i].speed
            while not swing(polygon, i):
                bend.cap = polygon.slower(polygon.slower(bend.cap))


cdef bint swing(Polygon polygon, Py_ssize_t i) noexcept nogil:
    """Moves the bend outward until its ramp is clear at its cap, or else leaves it where it is."""
    cdef Bend* bend = &polygon.bends[i]
    if polygon.rounds(bend, bend.cap):
        return True
    cdef Vec3 origin = bend.place
    cdef Vec3 step = scaled(outward_of(bend, bend), SWING_STEP * ramp_sag(&polygon.limits, bend.turn * bend.cap))
    for _ in range(0 if bend.is_fixed else SWING_STEPS - 1):
        bend.place = plus(bend.place, step)
        polygon.remeasure(i, i)
        if not polygon.allows(bend.section, bend.place):
            break
        if not may_move(&polygon.clearance, (bend - 1).place, bend.place, origin, (bend + 1).place):
            break
        if polygon.rounds(bend, bend.cap) and polygon.joins((bend - 1).place, bend.place, (bend + 1).place):
            return True
    bend.place = origin
    polygon.remeasure(i, i)
    return False
