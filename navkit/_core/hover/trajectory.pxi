"""From a clear path to a hovering vehicle's trajectory, in pieces of constant jerk.

The path is widened and shaped into a polygon, whose bends are paced, proved and polished. Each corner and each change
of speed is then one ramp. At worst it stops at every corner and flies the legs, so a path at rest always has a flight.
"""

cdef double ROOMY = 1.5  # times the margin: a fixed place with less about it is tight


def braking_distance(double speed, double accel, double jerk):
    cdef Limits limits = Limits(speed, accel, jerk, speed, speed, NULL, 0, NULL, NULL)
    return ramp_length(&limits, speed, 0)


@cython.final
cdef class TrajectoryFitter:
    """One path, to be flown within `limits`: speed, acceleration, jerk, climb and descent, in metres and seconds.

    The speeds are through the current that `costs` may have, whose values are shares of `drift`.
    """

    cdef Tier tier
    cdef Costs costs
    cdef CostIntegrator integrator
    cdef Polygon polygon
    cdef vector[Bend] path
    cdef vector[double] holds  # of each stop
    cdef vector[double] fastest  # from each stop
    cdef vector[Vec3] tight
    cdef vector[Piece] pieces
    cdef vector[double] arrivals  # at each stop
    cdef double clock

    def __cinit__(self, Tier tier not None, Costs costs, limits, double drift):
        speed, accel, jerk, climb, descent = [limit / tier.space.frame.voxel_size for limit in limits]
        self.tier, self.costs, self.polygon = tier, costs, Polygon()
        attach(&self.integrator, costs)
        drift /= tier.space.frame.voxel_size
        self.polygon.limits = Limits(speed, accel, jerk, climb, descent, NULL, drift, NULL, NULL)
        if costs is not None and costs.table.flow.values:
            self.polygon.limits.flow = &costs.table.flow

    def add_corners(self, const double[:, ::1] points, bint fixed):
        """Appends world points. Each must see the one before it."""
        cdef Py_ssize_t i
        cdef Bend bend
        for i in range(points.shape[0]):
            bend = free_bend(to_local(&self.tier.space.frame, row_of(&points[i, 0])))
            bend.is_fixed, bend.time = fixed, 0 if self.path.empty() else -1
            self.path.push_back(bend)

    def make_stop(self, speed, double hold, bint is_contact, double tolerance, double fastest):
        """The last point must be met exactly, at `speed` or at any if that is `None`. The first and last are stops.

        `is_contact` leaves the leg to the next stop untested. The way there keeps within `tolerance` of straight,
        and its level speed over the ground within `fastest`.
        """
        cdef Bend* bend = &self.path.at(self.path.size() - 1)
        bend.stop, bend.is_fixed, bend.is_pinned = self.holds.size(), True, bool(speed)
        bend.cap = INFINITY if speed is None else speed / self.tier.space.frame.voxel_size
        bend.is_contact = is_contact
        self.holds.push_back(hold)
        self.fastest.push_back(fastest / self.tier.space.frame.voxel_size)
        self.polygon.limits.fastest, self.polygon.limits.holds = self.fastest.data(), self.holds.data()
        self.polygon.sections.push_back(Section(bend.place, tolerance / self.tier.space.frame.voxel_size))

    def fit(self, double margin):
        """Seeks a trajectory that keeps `margin` metres from the tier, except near stops that lack it.

        Returns `None` if the margin cannot be had, and else -1 or the stop whose speed cannot be kept.
        """
        cdef Py_ssize_t stuck
        cdef bint is_wide = True
        margin /= self.tier.space.frame.voxel_size
        self.polygon.clearance = Clearance(&self.tier.space, PLANNING, margin, NULL, 0, NULL, 0)
        if self.costs is not None:
            self.polygon.clearance.integrator = &self.integrator
        with nogil:
            self.find_tight()
            if margin:
                is_wide = widen(&self.polygon.clearance, &self.path, &self.polygon.bends)
            else:
                self.polygon.bends.assign(self.path.begin(), self.path.end())
        if not is_wide:
            return None
        with nogil:
            stuck = self.speed_up()
        return -1 if stuck < 0 else self.polygon.bends[stuck].stop

    @property
    def is_waived(self):
        """Whether the last fit went without its margin somewhere."""
        return not self.tight.empty()

    def schedule(self):
        """After a fit: the pieces' durations; their place from the start, velocity, acceleration and jerk, with shape
        (n, 4, 3); and the time of arrival at each stop."""
        with nogil:
            self.list_pieces()
        table = np.array(<double[:self.pieces.size(), :13]><double*>self.pieces.data())
        states = table[:, 1:].reshape(-1, 4, 3)
        states[:, 0] -= (self.path[0].place.x, self.path[0].place.y, self.path[0].place.z)
        return table[:, 0], states * self.tier.space.frame.voxel_size, np.array(self.arrivals)

    cdef Py_ssize_t speed_up(self) except -2 nogil:
        """Leaves the polygon paced and proved. Returns -1, or else a pinned bend whose speed cannot be kept."""
        shape(self.polygon)
        cdef bint is_uneven = self.polygon.limits.flow and self.polygon.limits.flow.step < INFINITY
        if is_uneven:
            follow_flow(self.polygon)
        cdef Py_ssize_t stuck = self.polygon.prove()
        if stuck < 0 and is_changing(self.polygon.limits.flow):
            return keep_time(self.polygon)
        if stuck >= 0 or is_uneven:
            return stuck
        cdef vector[Bend] proved
        proved.assign(self.polygon.bends.begin(), self.polygon.bends.end())
        minimise_time(self.polygon)
        if self.polygon.prove() >= 0:
            self.polygon.bends.swap(proved)
        return -1

    cdef int find_tight(self) except -1 nogil:
        cdef Clearance* clearance = &self.polygon.clearance
        cdef const Bend* bend
        cdef size_t i
        self.tight.clear()
        for i in range(self.path.size()):
            bend = &self.path[i]
            if clearance.margin and bend.is_fixed and is_in_flight(self.path.data(), i, self.path.size()):
                if not capsule_is_free(clearance.space, Segment(bend.place, bend.place), ROOMY * clearance.margin):
                    self.tight.push_back(bend.place)
        return waive_near(clearance, &self.tight)

    cdef int list_pieces(self) except -1 nogil:
        cdef const Limits* limits = &self.polygon.limits
        cdef const Bend* bend = &self.polygon.bends[0]
        cdef size_t i, count = self.polygon.bends.size()
        self.pieces.clear()
        self.arrivals.clear()
        self.clock = 0
        for i in range(count):
            bend = &self.polygon.bends[i]
            if bend.stop != NO_STOP:
                self.arrivals.push_back(self.clock + ramp_time(limits, bend.turn * bend.speed) / 2)
                self.add_piece(coasting(self.holds[bend.stop], bend.place, Vec3(0, 0, 0)))
            if bend.turn and bend.speed:
                self.add_ramp(ramp_round(limits, bend, bend.speed))
            if i + 1 < count and bend.length:
                self.add_leg(bend)
        if self.pieces.empty():
            self.pieces.push_back(coasting(0, bend.place, Vec3(0, 0, 0)))

    cdef int add_leg(self, const Bend* bend) except -1 nogil:
        """Up to the peak speed, along at it, and down again."""
        cdef const Limits* limits = &self.polygon.limits
        cdef double peak = peak_speed(limits, bend), first = bend.speed, last = bend[1].speed
        if peak == 0:
            return 0  # the leg is too short for float64 to time
        cdef double rising = ramp_length(limits, first, peak), falling = ramp_length(limits, peak, last)
        cdef double level = straight_length(limits, bend) - rising - falling
        cdef Vec3 way = bend.direction, place = plus(bend.place, scaled(way, reach_at(limits, bend.turn, first)))
        self.add_ramp(ramp_from(limits, place, scaled(way, first), scaled(way, peak), peak - first))
        self.add_piece(coasting(level / peak, plus(place, scaled(way, rising)), scaled(way, peak)))
        place = plus(place, scaled(way, rising + level))
        return self.add_ramp(ramp_from(limits, place, scaled(way, peak), scaled(way, last), peak - last))

    cdef int add_ramp(self, Ramp ramp) except -1 nogil:
        cdef int i
        for i in range(3):
            self.add_piece(ramp.pieces[i])

    cdef int add_piece(self, Piece piece) except -1 nogil:
        if piece.duration > 0:
            self.pieces.push_back(piece)
            self.clock += piece.duration
