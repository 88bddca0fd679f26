"""Bends a clear path toward lower cost, where tightening would only shorten it: a pattern search on its corners.

After Hooke and Jeeves, "'Direct Search' Solution of Numerical and Statistical Problems" (1961). It has their
exploratory moves, without their extrapolation, and halves the legs that a detour might make cheaper.
"""

cdef struct Knot:
    Vec3 place
    double cost  # of the leg after it
    double step  # of its next moves, in voxels; 0 once it has settled
    double time  # of arrival, in a changing flow

cdef enum:
    OPTIMIZE_ROUNDS = 5
    SWEEPS = 6

cdef double LEAST_ROUND_GAIN = 2e-3  # as a share of the cost
cdef double LEAST_MOVE_GAIN = 2e-4  # as a share of the mean leg's
cdef double FIRST_STEP = 0.3  # as a share of the shorter leg
cdef double LEAST_STEP = 0.05  # voxels
cdef double SHORTEST_SPLIT = 2  # voxels


@cython.final
@cython.internal
cdef class CostOptimizer:
    cdef const Space* space
    cdef CostIntegrator* integrator
    cdef vector[Knot] knots
    cdef vector[Knot] spare  # scratch for `add_knots`
    cdef double least  # no factor is lower where the knot that is being moved can take its legs
    cdef double least_gain  # of cost, for which a knot is moved

    cdef int optimize(
        self, const Space* space, CostIntegrator* integrator, vector[Vec3]* path, int rounds
    ) except -1 nogil:
        """The path sets off at the integrator's clock."""
        cdef double before, after
        cdef size_t i
        self.space, self.integrator = space, integrator
        self.knots.clear()
        for i in range(path.size()):
            self.knots.push_back(Knot(path[0][i], 0, 0, integrator.clock))
        for i in range(path.size() - 1):
            self.price(&self.knots[i])
        after = self.total()
        for _ in range(rounds):
            self.add_knots()
            self.least_gain = LEAST_MOVE_GAIN * after / self.knots.size()
            for _ in range(SWEEPS):
                for i in range(1, self.knots.size() - 1):
                    self.reprice(&self.knots[i - 1])
                    if self.knots[i].step > LEAST_STEP:
                        self.reprice(&self.knots[i])
                        self.explore(&self.knots[i])
            self.drop_knots()
            before, after = after, self.total()
            if before - after < LEAST_ROUND_GAIN * before:
                break
        path.clear()
        for i in range(self.knots.size()):
            path.push_back(self.knots[i].place)

    cdef inline void price(self, Knot* knot) noexcept nogil:
        """The leg after the knot."""
        self.integrator.clock = knot.time
        knot.cost = line_cost(self.integrator, knot.place, knot[1].place)
        knot[1].time = self.integrator.arrival

    cdef inline void reprice(self, Knot* knot) noexcept nogil:
        """In a changing flow, a move shifts the times of all later legs."""
        if has_clock(self.integrator):
            self.price(knot)

    cdef double total(self) noexcept nogil:
        cdef double total = 0
        cdef size_t i
        for i in range(self.knots.size() - 1):
            self.reprice(&self.knots[i])
            total += self.knots[i].cost
        return total

    cdef inline bint overpays(self, const Knot* knot) noexcept nogil:
        """Whether a way other than the leg after the knot might cost less."""
        cdef double reach = FIRST_STEP * distance(knot.place, knot[1].place)
        self.least = least_factor(self.integrator, grown(box_round(Segment(knot.place, knot[1].place)), reach))
        return knot.cost > (1 + 1e-6) * self.least_cost(knot.place, knot[1].place)

    cdef inline double least_cost(self, Vec3 a, Vec3 b) noexcept nogil:
        return max(least_cost(self.integrator.table, a, b), self.least * distance(a, b))

    cdef int add_knots(self) except -1 nogil:
        """Halves each leg that overpays, and sets the knots beside those moving."""
        cdef const Knot* knot
        cdef Knot* here
        cdef Vec3 middle
        cdef double first
        cdef size_t i
        self.spare.clear()
        for i in range(self.knots.size()):
            knot = &self.knots[i]
            self.spare.push_back(knot[0])
            if i + 1 == self.knots.size():
                break
            if distance(knot.place, knot[1].place) > SHORTEST_SPLIT and self.overpays(knot):
                middle, self.integrator.clock = lerp(knot.place, knot[1].place, 0.5), knot.time
                first = self.spare[self.spare.size() - 1].cost = line_cost(self.integrator, knot.place, middle)
                self.spare.push_back(Knot(middle, knot.cost - first, 0, self.integrator.arrival))
        self.knots.swap(self.spare)
        for i in range(1, self.knots.size() - 1):
            here = &self.knots[i]
            here.step = FIRST_STEP * min(distance((here - 1).place, here.place), distance(here.place, here[1].place))
            here.step = max(here.step, 0.5) if self.overpays(here - 1) or self.overpays(here) else 0

    cdef void drop_knots(self) noexcept nogil:
        cdef Knot* knots = self.knots.data()
        cdef double direct
        cdef size_t kept = 0, i
        for i in range(1, self.knots.size() - 1):
            self.reprice(&knots[i])
            self.integrator.clock = knots[kept].time
            direct = line_cost(self.integrator, knots[kept].place, knots[i + 1].place)
            if direct <= (knots[kept].cost + knots[i].cost) * (1 + 1e-9) and sees(
                self.space, knots[kept].place, knots[i + 1].place
            ):
                knots[kept].cost, knots[i + 1].time = direct, self.integrator.arrival
            else:
                kept += 1
                knots[kept] = knots[i]
        knots[kept + 1] = self.knots.back()
        self.knots.erase(self.knots.begin() + kept + 2, self.knots.end())

    cdef void explore(self, Knot* knot) noexcept nogil:
        """Along either leg, which finds a border, and across them. Borders mostly follow the axes, so along those."""
        cdef Vec3 back = unit(minus((knot - 1).place, knot.place)), ahead = unit(minus(knot[1].place, knot.place))
        cdef Vec3 aside = unit(cross(minus(ahead, back), Vec3(0, 0, 1)))
        cdef Vec3[6] ways = [back, ahead, aside, Vec3(0, 0, 1), Vec3(1, 0, 0), Vec3(0, 1, 0)]
        cdef bint has_moved = False
        cdef Box ends = Box(lowest((knot - 1).place, knot[1].place), highest((knot - 1).place, knot[1].place))
        cdef Box legs = Box(lowest(ends.low, knot.place), highest(ends.high, knot.place))
        cdef int i
        self.least = least_factor(self.integrator, grown(legs, 6 * knot.step + 1))
        for i in range(6):
            if self.try_moving(knot, scaled(ways[i], knot.step)) or self.try_moving(knot, scaled(ways[i], -knot.step)):
                has_moved = True
        knot.step *= 0.7 if has_moved else 0.3

    cdef bint try_moving(self, Knot* knot, Vec3 shift) noexcept nogil:
        cdef Vec3 before = (knot - 1).place, place = settled(self.space, plus(knot.place, shift)), after = knot[1].place
        cdef double enough = (knot - 1).cost + knot.cost - self.least_gain
        cdef double least_second = self.least_cost(place, after)
        if self.least_cost(before, place) + least_second >= enough:
            return False
        self.integrator.clock = (knot - 1).time
        cdef double first = local_cost(self.integrator, before, place, False), time = self.integrator.arrival
        if first + least_second >= enough:
            return False
        self.integrator.clock = time
        cdef double second = local_cost(self.integrator, place, after, False)
        if first + second >= enough or not (sees(self.space, place, before) and sees(self.space, place, after)):
            return False
        (knot - 1).cost, knot.place, knot.cost, knot.time = first, place, second, time
        return True
