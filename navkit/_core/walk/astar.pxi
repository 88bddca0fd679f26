"""A* over the spots where a walker can stand, one expansion at a time. The path is then pulled tight along the floor.

Theta* would walk a line for each expansion, and a line on a floor cannot skip cells as one through the octree does.
"""

# What a rise adds to a run. The distance between voxel tops would make a ramp's cost depend on how it is sampled.
cdef double CLIMB = 0.3
cdef double SAG = 0.9  # voxels: how far the path may be above or below the floor
cdef int PULLS = 4  # each from the other end, so an even number

cdef struct Label:
    float cost
    int32_t parent
    bint is_closed

cdef struct FloorPoint:  # a place on the floor
    Vec3 place
    int32_t spot

cdef struct PathPoint:  # a path has one in each spot that it crosses
    FloorPoint point
    double cost  # from the point before
    bint is_corner

ctypedef vector[PathPoint] FloorPath


cdef inline double run_between(Vec3 a, Vec3 b) noexcept nogil:
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y))


cdef inline double effort(CostIntegrator* integrator, Vec3 a, Vec3 b) noexcept nogil:
    cdef double plain = run_between(a, b) + CLIMB * fabs(a.z - b.z)
    return plain * line_cost(integrator, a, b) / distance(a, b) if integrator.table and plain else plain


cdef inline int add_point(
    FloorPath* route, CostIntegrator* integrator, FloorPoint point, bint is_corner
) except -1 nogil:
    cdef double cost = 0 if route.empty() else effort(integrator, route.back().point.place, point.place)
    route.push_back(PathPoint(point, cost, is_corner))


cdef inline double first_crossing(double start, double change, int cell) noexcept nogil:
    return INFINITY if change == 0 else (cell + (change > 0) - start) / change


cdef double walk_line(
    Floors floors, CostIntegrator* integrator, FloorPoint a, FloorPoint b, FloorPath* line
) except -1 nogil:
    """Follows the floor along a line in plan. Its cost is infinite unless all is firm and it ends on b's storey.

    It is no sight line: the floor's links give each height, and no column may be passed over.
    """
    cdef Int3 first = floors.spots[a.spot].voxel, last = floors.spots[b.spot].voxel
    cdef double dx = b.place.x - a.place.x, dy = b.place.y - a.place.y, entered, cost = 0
    cdef double next_x = first_crossing(a.place.x, dx, first.x), next_y = first_crossing(a.place.y, dy, first.y)
    cdef int left_x = abs(last.x - first.x), left_y = abs(last.y - first.y), side
    cdef FloorPoint here = a
    line.clear()
    line.push_back(PathPoint(a, 0, True))
    while left_x or left_y:
        if left_x and (next_x <= next_y or not left_y):
            side, entered, next_x, left_x = dx > 0, next_x, next_x + 1 / fabs(dx), left_x - 1
        else:
            side, entered, next_y, left_y = 2 + (dy > 0), next_y, next_y + 1 / fabs(dy), left_y - 1
        here.spot = firm_beside(floors, here.spot, side)
        if here.spot == NO_SPOT:
            return INFINITY
        if left_x or left_y:
            here.place = lerp(a.place, b.place, (entered + min(next_x, next_y, 1.0)) / 2)
            here.place.z = floors.height_at(here.spot, here.place)
            add_point(line, integrator, here, False)
            cost += line.back().cost
    add_point(line, integrator, b, True)
    return cost + line.back().cost if here.spot == b.spot else INFINITY


cdef int pull(Floors floors, CostIntegrator* integrator, FloorPath* route) except -1 nogil:
    """Replaces stretches by lines that are no costlier, each as long as doubling and halving can find."""
    cdef FloorPath pulled, line, best
    cdef vector[double] so_far
    cdef size_t anchor = 0, last = route.size() - 1, good, bad, stride, probe, i
    so_far.push_back(0)
    for i in range(1, last + 1):
        so_far.push_back(so_far.back() + route[0][i].cost)
    pulled.push_back(route.front())
    while anchor < last:
        good, bad, stride = anchor + 1, last + 1, 1
        best.clear()
        best.resize(2, route[0][good])
        while good + 1 < bad:
            probe = min(good + stride, last) if bad > last else (good + bad) // 2
            if walk_line(floors, integrator, route[0][anchor].point, route[0][probe].point, &line) <= (
                so_far[probe] - so_far[anchor] + 1e-6
            ):
                good, stride = probe, 2 * stride
                best.swap(line)
            else:
                bad = probe
        pulled.insert(pulled.end(), best.begin() + 1, best.end())
        pulled.back().is_corner, anchor = True, good
    route.swap(pulled)


cdef void turn_round(FloorPath* route) noexcept nogil:
    cdef size_t i
    for i in range(1, route.size()):
        route[0][i - 1].cost = route[0][i].cost
    route.back().cost = 0
    reverse(route.begin(), route.end())


cdef int outline(const FloorPath* route, vector[Vec3]* points) except -1 nogil:
    """The corners, and between them the points that keep it within `SAG` of all others."""
    cdef double least = -INFINITY, most = INFINITY, run
    cdef Vec3 here
    cdef size_t i
    points.push_back(route[0][0].point.place)
    for i in range(1, route.size()):
        here = route[0][i].point.place
        run = run_between(points.back(), here) + 1e-9
        if not least <= (here.z - points.back().z) / run <= most:
            points.push_back(route[0][i - 1].point.place)
            least, most, run = -INFINITY, INFINITY, run_between(points.back(), here) + 1e-9
        least = max(least, (here.z - SAG - points.back().z) / run)
        most = min(most, (here.z + SAG - points.back().z) / run)
        if route[0][i].is_corner:
            points.push_back(here)
            least, most = -INFINITY, INFINITY


@cython.final
cdef class WalkSearch:
    """Between two world points with firm footing."""

    cdef Floors floors
    cdef Costs costs
    cdef CostIntegrator integrator
    cdef FloorPoint start
    cdef FloorPoint goal
    cdef double heuristic_scale
    cdef int64_t max_expansions
    cdef readonly int64_t expansions
    cdef int progress
    cdef vector[Label] labels  # by spot
    cdef vector[int32_t] queued  # the heap holds places in this, since ties must not depend on how spots are numbered
    cdef Heap heap
    cdef int32_t nearest
    cdef double nearest_gap
    cdef FloorPath straight  # if that is the way
    cdef tuple ends

    def __cinit__(
        self, Floors floors not None, Costs costs, start, goal, double heuristic_scale, int64_t max_expansions
    ):
        self.floors, self.costs, self.ends = floors, costs, (start, goal)
        self.heuristic_scale, self.max_expansions = heuristic_scale, max_expansions
        attach(&self.integrator, costs)
        self.start, self.goal = self.point_at(start), self.point_at(goal)
        self.nearest, self.nearest_gap = self.start.spot, INFINITY
        with nogil:
            self.progress = self.set_out()

    def advance(self, int64_t budget):
        with nogil:
            while self.progress == SEARCHING and budget > 0 and self.expansions < self.max_expansions:
                self.progress, budget = self.step(), budget - 1
        if self.progress == SEARCHING:
            return int(Outcome.PENDING if self.expansions < self.max_expansions else Outcome.OUT_OF_EXPANSIONS)
        return int(Outcome.REACHED if self.progress == FOUND else Outcome.DISCONNECTED)

    def path(self):
        """World points, to the goal or else to the nearest spot that was reached."""
        cdef FloorPath route
        cdef vector[Vec3] points
        cdef size_t i
        with nogil:
            if self.straight.empty():
                self.trace(&route)
            outline(&route if self.straight.empty() else &self.straight, &points)
        world = np.empty((points.size(), 3))
        cdef double[:, ::1] rows = world
        for i in range(points.size()):
            set_row(&rows[i, 0], to_world(&self.floors.space.frame, points[i]))
        world[0] = self.ends[0]
        if self.progress == FOUND or self.nearest == self.start.spot:
            world[points.size() - 1] = self.ends[self.progress == FOUND]
        return world

    cdef FloorPoint point_at(self, point) except *:
        cdef Vec3 place = to_local(&self.floors.space.frame, as_vec3(point))
        cdef int32_t spot = self.floors.spot_under(place)
        if spot == NO_SPOT:
            raise ValueError("an end of the search is not on a floor")
        place = on_lattice(self.floors.space, place)
        return FloorPoint(Vec3(place.x, place.y, self.floors.height_at(spot, place)), spot)

    cdef int set_out(self) except -1 nogil:
        """Takes the straight line if no way can be much cheaper."""
        cdef Vec3 a = self.start.place, b = self.goal.place
        cdef double least = (run_between(a, b) + CLIMB * fabs(a.z - b.z)) * self.least_factor(a)
        cdef double cost = walk_line(self.floors, &self.integrator, self.start, self.goal, &self.straight)
        if self.start.spot == self.goal.spot or cost <= max(min(self.heuristic_scale, 1.05), 1 + 1e-9) * least:
            return FOUND
        self.straight.clear()
        self.offer(self.start.spot, NO_SPOT)
        return SEARCHING

    cdef inline double least_factor(self, Vec3 place) noexcept nogil:
        if not self.integrator.table:
            return 1
        return least_cost(self.integrator.table, place, self.goal.place) / (distance(place, self.goal.place) + 1e-300)

    cdef inline double rest_from(self, Vec3 place) noexcept nogil:
        """In moves to the eight neighbours."""
        cdef double dx = fabs(place.x - self.goal.place.x), dy = fabs(place.y - self.goal.place.y)
        cdef double run = max(dx, dy) + (M_SQRT2 - 1) * min(dx, dy)
        return (run + CLIMB * fabs(place.z - self.goal.place.z)) * self.least_factor(place)

    cdef int offer(self, int32_t spot, int32_t parent) except -1 nogil:
        if <size_t>spot >= self.labels.size():
            self.labels.resize(self.floors.spots.size(), Label(INFINITY, NO_SPOT, False))
        cdef Label* label = &self.labels[spot]
        if label.is_closed:
            return 0
        cdef Vec3 place = centre_of(self.floors, spot)
        cdef float cost = 0
        if parent != NO_SPOT:
            cost = self.labels[parent].cost + effort(&self.integrator, centre_of(self.floors, parent), place)
        if cost < label.cost:
            label.cost, label.parent = cost, parent
            heap_push(&self.heap, heap_entry(cost + self.heuristic_scale * self.rest_from(place), self.queued.size()))
            self.queued.push_back(spot)
        return 0

    cdef int step(self) except -1 nogil:
        """Expands one spot, and returns the `Progress`."""
        cdef int32_t spot
        cdef double gap
        while not self.heap.empty():
            spot = self.queued[entry_index(heap_pop(&self.heap))]
            if self.labels[spot].is_closed:
                continue
            self.labels[spot].is_closed = True
            self.expansions += 1
            gap = distance(centre_of(self.floors, spot), self.goal.place)
            if gap < self.nearest_gap or spot == self.goal.spot:
                self.nearest, self.nearest_gap = spot, gap
            if spot == self.goal.spot:
                return FOUND
            self.expand(spot)
            return SEARCHING
        return EXHAUSTED

    cdef int expand(self, int32_t spot) except -1 nogil:
        """A diagonal move needs both ways round its corner, and may not take two steps at once."""
        cdef int32_t sides[4]
        cdef int32_t across
        cdef int side, x, y
        for side in range(4):
            sides[side] = firm_beside(self.floors, spot, side)
            if sides[side] != NO_SPOT:
                self.offer(sides[side], spot)
        for x in range(2):
            for y in range(2, 4):
                if sides[x] == NO_SPOT or sides[y] == NO_SPOT:
                    continue
                across = firm_beside(self.floors, sides[x], y)
                if across == NO_SPOT or across != firm_beside(self.floors, sides[y], x):
                    continue
                if abs(self.floors.spots[across].voxel.z - self.floors.spots[spot].voxel.z) <= self.floors.gait.step:
                    self.offer(across, spot)

    cdef int trace(self, FloorPath* route) except -1 nogil:
        cdef int32_t spot = self.nearest
        cdef int _pull
        if self.progress == FOUND:
            add_point(route, &self.integrator, self.goal, True)
            spot = self.labels[spot].parent
        while spot != self.start.spot:
            add_point(route, &self.integrator, FloorPoint(centre_of(self.floors, spot), spot), True)
            spot = self.labels[spot].parent
        add_point(route, &self.integrator, self.start, True)
        if route.size() == 1:
            add_point(route, &self.integrator, self.start, True)
        for _pull in range(PULLS):
            turn_round(route)
            pull(self.floors, &self.integrator, route)
        turn_round(route)
