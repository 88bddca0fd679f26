"""The polygon that a hovering vehicle flies, and the proof that it is clear with its corners rounded."""

cdef double RESOLUTION = 2.0 ** -6  # voxels: a curve that comes nearer than this to the margin may be refused
cdef double SLOWER = 0.9  # from one speed that is tried to the next
cdef double CRAWL = 0.02  # as a share of the speed at which a ramp reaches full acceleration: below this, stop


cdef inline Vec3 outward_of(const Bend* first, const Bend* last) noexcept nogil:
    """Away from the inside of the turn that these bends, and those between them, make together."""
    return unit(minus((first - 1).direction, last.direction))


cdef bint cuts_into_costs(const Clearance* clearance, const Bend* bend, const Ramp* ramp) noexcept nogil:
    """Judged on chords, which cut deeper than the ramp. The corner's whole legs count, so a slight rise may pass."""
    cdef Vec3[3] old = [(bend - 1).place, bend.place, (bend + 1).place]
    cdef Vec3[9] new
    cdef Cubic cubic
    cdef int i
    new[0], new[8] = old[0], old[2]
    for i in range(3):
        cubic = cubic_of(ramp.pieces[i])
        new[2 * i + 1], new[2 * i + 3] = cubic.a, cubic.d
        new[2 * i + 2] = middle_of(cubic)
    return strays(clearance, new, 9, old, 3)


cdef struct Section:  # from one stop to the next. Ramps stay in the hull of the bends, so only those need testing.
    Vec3 start
    double tolerance  # how far its bends may be from the straight line; may be infinite


@cython.final
@cython.internal
cdef class Polygon:
    cdef Clearance clearance
    cdef Limits limits
    cdef vector[Bend] bends  # at least two; every leg between them is clear at all times
    cdef vector[Section] sections  # one for each stop

    cdef bint allows(self, int32_t section, Vec3 place) noexcept nogil:
        """Whether a bend of that section may be at the place."""
        cdef const Section* own = &self.sections[section]
        if own.tolerance == INFINITY:
            return True
        return offset_from_segment(place, Segment(own.start, own[1].start)) <= own.tolerance

    cdef void remeasure(self, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
        """Call after moving the bends from `first` to `last`."""
        measure_bends(&self.limits, self.bends.data(), self.bends.size(), first, last)

    cdef bint joins(self, Vec3 before, Vec3 place, Vec3 after) noexcept nogil:
        return leg_is_clear(&self.clearance, place, before) and leg_is_clear(&self.clearance, place, after)

    cdef bint rounds(self, Bend* bend, double speed) noexcept nogil:
        """Whether the bend's ramp is proved clear at that speed. A slower one lies elsewhere, and needs a new proof."""
        if speed == 0 or bend.turn == 0 or speed == bend.proved:
            return True
        cdef Ramp ramp = ramp_round(&self.limits, bend, speed)
        cdef int i
        for i in range(3):
            if ramp.pieces[i].duration and first_unproved(&self.clearance, cubic_of(ramp.pieces[i]), RESOLUTION) <= 1:
                return False
        set_clock(&self.limits, &self.clearance, bend - 1)
        if self.clearance.integrator and cuts_into_costs(&self.clearance, bend, &ramp):
            return False
        bend.proved = speed
        return True

    cdef double slower(self, double speed) noexcept nogil:
        """The next speed to try. It comes to 0, which is always clear."""
        cdef double least = CRAWL * min(self.limits.speed, self.limits.accel * self.limits.accel / self.limits.jerk)
        return speed * SLOWER if speed > least else 0

    cdef Py_ssize_t prove(self) except -2 nogil:
        """Paces the bends, and lowers their caps until every ramp is clear. Returns as `pace` does."""
        cdef Py_ssize_t count = self.bends.size(), stuck, i
        cdef Bend* bend
        cdef bint has_slowed = True
        while has_slowed:
            has_slowed = False
            stuck = pace(&self.limits, self.bends.data(), count)
            if stuck >= 0:
                return stuck
            for i in range(1, count - 1):
                check_signals_at(i)
                bend = &self.bends[i]
                while not self.rounds(bend, bend.speed):
                    if bend.is_pinned:
                        return i
                    bend.cap = bend.speed = self.slower(bend.speed)
                    has_slowed = True
        return -1
