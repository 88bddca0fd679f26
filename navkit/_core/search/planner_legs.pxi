"""From the portals' waypoints to a path: its legs, a rival's, and a second way where it is very dear."""


@cython.internal
cdef class LegPlanner(PlannerState):
    cdef bint trace(self, bint to_nearest) except -1 nogil:
        """Extends the path, unless it was found without costs and has strayed into them."""
        cdef size_t known = self.path.size(), i
        cdef double excess = 0, fair = self.factor * (LEG_OVERPAID if self.stage == LEGS else OVERPAID)
        if not self.factor:
            self.weighted.trace(&self.path, to_nearest)
            if self.overshoots and not to_nearest:
                self.cut_window(known)
            return True
        self.voxels.trace(&self.path, to_nearest)
        for i in range(known, self.path.size() if self.integrator.table and not to_nearest else known):
            excess += line_cost(&self.integrator, self.path[i - 1], self.path[i])
            excess -= fair * distance(self.path[i - 1], self.path[i])
        if excess > 0:
            self.path.erase(self.path.begin() + known, self.path.end())
        return excess <= 0

    cdef int take_waypoints(self) except -1 nogil:
        cdef size_t i
        for i in range(1, self.portals.waypoints.size()):
            self.path.push_back(self.portals.waypoints[i].place)
        return REACHED

    cdef int follow_portals(self) except -1 nogil:
        """Toward the nearest portal so far, for as long as that takes no search."""
        cdef size_t i
        self.portals.trace(True)
        for i in range(1, self.portals.waypoints.size()):
            if not sees(self.space, self.path.back(), self.leg_to(i).b):
                break
            self.path.push_back(self.leg_to(i).b)

    cdef void begin_legs(self) noexcept nogil:
        cdef double cost = self.portals.arrivals[self.portals.last].cost
        self.is_winding = not self.portals.losers.empty() and not self.portals.has_detour and (
            cost > WINDING * max(distance(self.ends.a, self.ends.b), SHORT_RANGE)
        )
        self.stage, self.waypoint = LEGS, 0
        self.leg_starts.clear()
        self.rivalled.clear()

    cdef int begin_leg(self) except -1 nogil:
        """Flies straight from waypoint to waypoint where it can, and begins a search where it cannot."""
        cdef size_t last = self.portals.waypoints.size() - 1, first
        cdef Segment leg
        cdef double factor, fair
        while self.waypoint < last:
            self.leg_starts.push_back(self.path.size() - 1)
            first, self.waypoint = self.waypoint, min(self.waypoint + PORTALS_PER_LEG, last)
            leg = self.leg_to(self.waypoint)
            self.set_clock()
            factor = self.expected_factor(leg, first)
            if not factor:
                return self.begin_window(first)
            fair = OVERPAID * factor * distance(leg.a, leg.b)
            if self.integrator.table and line_cost(&self.integrator, leg.a, leg.b) > fair:
                self.waypoint = first + 1
                leg = self.leg_to(self.waypoint)
                factor = line_cost(&self.integrator, leg.a, leg.b) / (distance(leg.a, leg.b) + 1e-12)
            if not sees(self.space, leg.a, leg.b):
                return self.begin_voxels(leg, factor, WINDING_LEG_GREED if self.is_winding else LEG_GREED)
            self.path.push_back(leg.b)
        if not self.rivalled.empty():
            self.keep_shorter()
        elif self.is_winding and self.rivals.reroute(PORTALS_PER_LEG):
            return self.begin_rival()
        self.finish()
        return self.begin_second_way() if self.integrator.table and self.is_very_dear() else REACHED

    cdef int begin_second_way(self) except -1 nogil:
        self.rivalled.swap(self.path)
        self.path.push_back(self.ends.a)
        self.stage, self.patience = SECOND_WAY, min(self.spent() + <int64_t>WEIGHTED_EXPANSIONS, self.max_expansions)
        return self.begin_voxels(self.ends, 0, 0)

    cdef int seek_second_way(self) except -1 nogil:
        """The first way serves unless this finds a cheaper one in time."""
        cdef int progress = self.weighted.step() if self.spent() < self.patience else <int>EXHAUSTED
        if progress == SEARCHING:
            return PENDING
        if progress == FOUND:
            self.trace(False)
            self.finish()
        if progress != FOUND or self.cost_of(&self.rivalled) <= self.cost_of(&self.path):
            self.path.swap(self.rivalled)
        return REACHED

    cdef int begin_rival(self) except -1 nogil:
        """Sets the path aside from where the rival leaves it."""
        cdef size_t join = self.path.size() - 1
        if self.rivals.end_leg < self.leg_starts.size():
            join = self.leg_starts[self.rivals.end_leg]
        self.fork, self.waypoint = self.leg_starts[self.rivals.first_leg], 0
        self.rivalled.assign(self.path.begin() + self.fork, self.path.begin() + join + 1)
        self.beyond.assign(self.path.begin() + join + 1, self.path.end())
        self.path.resize(self.fork + 1)
        return self.begin_leg()

    cdef int keep_shorter(self) except -1 nogil:
        """Of the rival, which the path ends with, and the stretch that it would replace."""
        cdef vector[Vec3] rival
        rival.assign(self.path.begin() + self.fork, self.path.end())
        self.tightener.tighten(self.space, &self.rivalled, ROUGH)
        cdef double length = self.tightener.length()
        self.tightener.tighten(self.space, &rival, ROUGH)
        self.rejoin(&self.rivalled if length <= self.tightener.length() else &rival)

    cdef int drop_rival(self) except -1 nogil:
        """The first path is whole, so it serves if the expansions run out."""
        self.rejoin(&self.rivalled)
        return self.finish()

    cdef int rejoin(self, vector[Vec3]* stretch) except -1 nogil:
        """Ends the path with a stretch from the fork, and what was beyond that."""
        self.path.resize(self.fork)
        self.path.insert(self.path.end(), stretch.begin(), stretch.end())
        self.path.insert(self.path.end(), self.beyond.begin(), self.beyond.end())

    cdef inline double weighted_greed(self) noexcept nogil:
        return WEIGHTED_LEG_GREED if self.is_far() and not is_sheared(self.integrator.table) else 0

    cdef inline Segment leg_to(self, size_t waypoint) noexcept nogil:
        return Segment(self.path.back(), on_lattice(self.space, self.portals.waypoints[waypoint].place))

    cdef double expected_factor(self, Segment leg, size_t first) noexcept nogil:
        """The mean along the leg's waypoints; 0 where costs have detail that portals cannot show."""
        if not self.integrator.table:
            return 1
        cdef CostSummary summary = summarise_box(&self.integrator, grown(box_round(leg), LEG_MARGIN), 1)
        cdef double cost = 0, length = 1e-12
        cdef Vec3 place = leg.a
        cdef size_t i
        if summary.factor or summary.is_intricate or not self.is_far():
            return summary.factor
        for i in range(first + 1, self.waypoint + 1):
            cost += line_cost(&self.integrator, place, self.portals.waypoints[i].place)
            length += distance(place, self.portals.waypoints[i].place)
            place = self.portals.waypoints[i].place
        return cost / length

    cdef int begin_window(self, size_t first) except -1 nogil:
        """A long leg with costs. Only its first half is kept, so that no waypoint binds the path."""
        cdef size_t last = self.portals.waypoints.size() - 1, end = first
        cdef double length = 0
        self.waypoint = first + 1
        while end < last and length < WINDOW:
            end += 1
            length += distance(self.portals.waypoints[end - 1].place, self.portals.waypoints[end].place)
            self.waypoint = end if length < WINDOW / 2 or end == last else self.waypoint
        self.overshoots = self.waypoint < end
        return self.begin_voxels(self.leg_to(end), 0, self.weighted_greed())

    cdef int cut_window(self, size_t known) except -1 nogil:
        """Ends the path at its corner that is nearest to the waypoint."""
        cdef Vec3 aim = self.portals.waypoints[self.waypoint].place
        cdef size_t best = known, i
        for i in range(known, self.path.size()):
            best = i if distance(self.path[i], aim) < distance(self.path[best], aim) else best
        self.path.erase(self.path.begin() + min(best + 1, self.path.size()), self.path.end())
        self.overshoots = False
