"""Gives a taut path a margin, by halving each leg and moving the new places aside until its parts have it.

For a margin of up to a third of a voxel, a place moves inward in its own voxel. That is sure to work, since a sight
line only passes between voxels that share a face. For more, places are probed for, and there may be none.
"""

cdef double INSET = 1.5  # times the margin, which leaves a corner some room to be rounded
cdef double SHORTEST = 2.0 ** -26  # voxels: a part that is still without a small margin has met a sliver at the bounds

cdef enum:
    PROBE_RINGS = 6


cdef inline bint fits_in_voxel(const Clearance* clearance) noexcept nogil:
    return INSET * clearance.margin <= 0.5


cdef Vec3 inset(const Clearance* clearance, Vec3 place) noexcept nogil:
    cdef Vec3 low = corner_of(voxel_of(place))
    cdef double depth = INSET * clearance.margin
    if not fits_in_voxel(clearance):
        return roomy_beside(clearance.space, place, depth)
    return clamped(place, padded(low, depth), padded(lowest(padded(low, 1), clearance.space.top), -depth))


cdef Vec3 roomy_beside(const Space* space, Vec3 place, double room) noexcept nogil:
    """The nearest that is found in 26 directions, in sight of `place`; or else `place` itself."""
    cdef Vec3 probe
    cdef int ring, i
    if capsule_is_free(space, Segment(place, place), room):
        return place
    for ring in range(1, PROBE_RINGS + 1):
        for i in range(27):
            probe = unit(corner_of(offset_in_block(i, 1)))
            probe = plus(place, scaled(probe, 2.1 * room * ring / PROBE_RINGS))
            if capsule_is_free(space, Segment(probe, probe), room) and sees(space, place, probe):
                return probe
    return place


cdef bint reach(const Clearance* clearance, Vec3 a, Vec3 b, Bend end, vector[Bend]* wide) except -1 nogil:
    """Extends `wide`, which ends beside `a`, to `end` beside `b`."""
    if leg_is_clear(clearance, wide.back().place, end.place):
        wide.push_back(end)
        return True
    cdef Vec3 middle = lerp(a, b, 0.5)
    return (
        distance(a, b) > (SHORTEST if fits_in_voxel(clearance) else clearance.margin / 8)
        and reach(clearance, a, middle, free_bend(inset(clearance, middle)), wide)
        and reach(clearance, middle, b, end, wide)
    )


cdef bint widen(const Clearance* clearance, const vector[Bend]* path, vector[Bend]* wide) except -1 nogil:
    """False if the margin cannot be had. The legs beside a bend with a pinned velocity must have it already."""
    cdef const Bend* bends = path.data()
    cdef Bend end
    cdef Vec3 a, b
    cdef size_t i
    wide.clear()
    wide.push_back(bends[0])
    for i in range(1, path.size()):
        check_signals_at(i)
        end = bends[i]
        if bends[i - 1].is_contact:
            wide.push_back(end)
            continue
        a, b = settled(clearance.space, bends[i - 1].place), settled(clearance.space, end.place)
        if not end.is_fixed:
            end.place = inset(clearance, b)
        if (end.is_pinned or bends[i - 1].is_pinned) and not leg_is_clear(clearance, bends[i - 1].place, end.place):
            return False
        if not reach(clearance, a, b, end, wide):
            return False
    return True


cdef int drop_needless(const Limits* limits, const Clearance* clearance, vector[Bend]* path) except -1 nogil:
    """Drops the bends that are not fixed, and that the legs are clear without."""
    cdef Bend* bends = path.data()
    cdef size_t kept = 0, i
    for i in range(1, path.size()):
        check_signals_at(i)
        while not bends[kept].is_fixed:
            set_clock(limits, clearance, &bends[kept - 1])
            if not may_skip(clearance, bends[kept - 1].place, bends[kept].place, bends[i].place):
                break
            kept -= 1
        kept += 1
        bends[kept] = bends[i]
    path.erase(path.begin() + kept + 1, path.end())
