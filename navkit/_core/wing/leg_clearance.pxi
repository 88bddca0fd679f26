"""Proves a fixed wing's legs clear, as cubics with a bound on their error, and finds their cost.

A cost is the air length times the rules' factor.
"""

cdef struct Stretch:  # of a leg, as a cubic over the ground
    Cubic cubic
    double blur  # how far the leg may be from it, in voxels
    double air_length  # in three dimensions

cdef struct ClearLeg:  # a leg that is proved clear
    Leg leg
    Pose end
    double cost  # infinite where there is none

cdef double STRETCH_TURN = 0.3  # radians
cdef double RESOLUTION = 2.0 ** -5  # voxels: a curve that comes nearer than this to the margin may be refused
cdef double JOINT = 1e-7  # voxels by which a leg may miss the next one's start; the slack of voxelizing covers it


cdef Stretch stretch_of(const Airframe* air, const Span* part, Pose end) noexcept nogil:
    """Hermite's cubic, whose error is at most length**4 / 384 times the fourth derivative."""
    cdef double length = part.length, third = length / 3, pitching = fabs(part.pitching)
    cdef double curvature = max(fabs(part.curvature), fabs(part.curvature + part.sharpness * length))
    cdef double fourth = curvature * (curvature * curvature + 3 * fabs(part.sharpness))
    fourth += pitching * pitching * pitching * sqrt(dot(air.wind, air.wind))
    cdef Vec3 leaving = plus(part.start.place, scaled(ground_way(air, part.start), third))
    cdef Vec3 arriving = minus(end.place, scaled(ground_way(air, end), third))
    return Stretch(
        Cubic(part.start.place, leaving, arriving, end.place),
        length * length * length * length * fourth / 384,
        air_length(length, part.start.slope, end.slope),
    )


cdef double mean_factor(CostIntegrator* integrator, Cubic cubic) noexcept nogil:
    cdef Vec3 middle = middle_of(cubic)
    cdef double length = distance(cubic.a, middle) + distance(middle, cubic.d)
    return (line_cost(integrator, cubic.a, middle) + line_cost(integrator, middle, cubic.d)) / length if length else 1


@cython.final
@cython.internal
cdef class LegChecker:
    cdef Airframe air
    cdef Clearance clearance
    cdef CostIntegrator integrator
    cdef vector[Stretch] stretches  # scratch for `cost_of_spans`

    cdef bint is_free(self, Pose pose) noexcept nogil:
        cdef const Space* space = self.clearance.space
        return is_inside(space, pose.place) and not is_blocked(space, voxel_at(space, pose.place))

    cdef double least_cost(self, Pose start, Pose goal) noexcept nogil:
        return lowest_factor(&self.integrator) * least_air_length(&self.air, minus(goal.place, start.place))

    cdef double cost_of_spans(self, Span* spans, int count, Pose* pose, double most) except -1 nogil:
        """From `pose`, which it moves to their end. Infinite unless they are clear and cost less than `most`."""
        cdef double cost = 0
        cdef Stretch stretch
        cdef Span part
        cdef int i
        self.stretches.clear()
        for i in range(count):
            spans[i].start = pose[0]
            while spans[i].length > 0:
                part = cut_off(&self.air, &spans[i], STRETCH_TURN)
                if not self.is_free(spans[i].start):
                    return INFINITY
                self.stretches.push_back(stretch_of(&self.air, &part, spans[i].start))
            pose[0] = spans[i].start
        for stretch in self.stretches:
            cost += stretch.air_length * (mean_factor(&self.integrator, stretch.cubic) if self.integrator.table else 1)
        if not cost < most:
            return INFINITY
        for stretch in self.stretches:
            self.clearance.blur = stretch.blur
            if first_unproved(&self.clearance, stretch.cubic, RESOLUTION) <= 1:
                return INFINITY
        return cost

    cdef int fly(self, const Leg* leg, double most, ClearLeg* result) except -1 nogil:
        cdef Span[MAX_SPANS] spans
        result.leg, result.end = leg[0], leg.start
        result.cost = self.cost_of_spans(spans, spans_of(&self.air, leg, spans), &result.end, most)

    cdef int join(self, Pose start, Pose goal, TurnRange turn_range, double most, ClearLeg* result) except -1 nogil:
        """The cheapest clear leg that costs less than `most`."""
        cdef double least = lowest_factor(&self.integrator)
        cdef Choices choices
        cdef ClearLeg trial
        cdef int i
        result.cost = INFINITY
        if not self.least_cost(start, goal) < most:
            return 0
        steer(&self.air, start, goal, turn_range, &choices)
        for i in range(choices.count):
            if least * leg_air_length(&self.air, &choices.legs[i]) < min(most, result.cost):
                self.fly(&choices.legs[i], min(most, result.cost), &trial)
                if trial.cost < result.cost and distance(trial.end.place, goal.place) < JOINT:
                    result[0] = trial
                    result.end.place = goal.place
        return 0
