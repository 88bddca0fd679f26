"""Roughly what is left to the goal for an aircraft that climbs slowly but turns on the spot.

It is A* from the goal toward the start, and on a little beyond, over a coarse lattice whose layers are one steepest
step apart. So it knows that a ridge takes switchbacks or a way round, which the shortest path does not.

Where the climb sets the cost, all ways cost the same, and A* fills the open air. So the lattice begins very coarse, and
its spacing is halved only while that is cheap, or it has missed the way that the path found.
"""

cdef struct GridPoint:  # a point of the lattice
    Int3 index  # in spacings from the goal
    float cost  # to the goal
    bint is_closed

cdef double BEYOND_RADII = 6  # by which a way that it knows may be longer than the best, for room to turn
cdef double MISSED = 1.15  # times the path's cost: beyond what the lattice's few directions explain

cdef enum:
    HALVINGS = 3  # of the spacing, at most
    OFFSET = 1 << 20  # keeps the indices in a key positive


cdef inline uint64_t grid_key(Int3 index) noexcept nogil:
    return <uint64_t>(index.x + OFFSET) | <uint64_t>(index.y + OFFSET) << 21 | <uint64_t>(index.z + OFFSET) << 42


@cython.final
@cython.internal
cdef class CoarseHeuristic:
    cdef LegChecker checker
    cdef Vec3 start
    cdef Vec3 goal
    cdef Vec3 spacing  # of the points, in voxels
    cdef double[27] lengths  # through the air, from each of a point's neighbours
    cdef int halvings  # that are left
    cdef double path_cost
    cdef double beyond  # times the start's cost: how far it looks for other ways
    cdef double start_cost  # infinite until it has come to the start
    cdef int64_t cheap  # the most points that it may have where fewer would do
    cdef vector[GridPoint] points  # by node of `table`
    cdef NodeTable table
    cdef Heap heap

    def __cinit__(self, LegChecker checker):
        self.checker = checker

    cdef int begin(
        self, Vec3 start, Vec3 goal, double finest, double path_cost, double beyond, int64_t cheap
    ) except -1 nogil:
        self.start, self.goal, self.path_cost = start, goal, path_cost
        self.beyond, self.cheap, self.halvings = beyond, cheap, HALVINGS
        return self.lay_out(finest * (1 << HALVINGS))

    cdef int lay_out(self, double spacing) except -1 nogil:
        cdef double slope = min(max(self.checker.air.climb, self.checker.air.descent), 1.0)
        cdef Vec3 neighbour
        cdef int i
        self.spacing, self.start_cost = Vec3(spacing, spacing, spacing * slope), INFINITY
        for i in range(27):
            neighbour = self.place_of(offset_in_block(i, 1))
            self.lengths[i] = least_air_length(&self.checker.air, minus(self.goal, neighbour))
        self.points.clear()
        self.heap.clear()
        clear_table(&self.table)
        return self.offer(Int3(0, 0, 0), self.goal, 0, 0)

    cdef inline Vec3 place_of(self, Int3 index) noexcept nogil:
        return Vec3(
            self.goal.x + index.x * self.spacing.x,
            self.goal.y + index.y * self.spacing.y,
            self.goal.z + index.z * self.spacing.z,
        )

    cdef bint step(self) except -1 nogil:
        """Expands one point. Returns whether there is more to do."""
        cdef double limit = self.beyond * self.start_cost + BEYOND_RADII / self.checker.air.curvature
        if self.heap.empty() or entry_priority(self.heap[0]) > limit:
            return self.refine()
        cdef uint64_t entry = heap_pop(&self.heap)
        cdef GridPoint point = self.points[entry_index(entry)]
        cdef Vec3 place = self.place_of(point.index)
        cdef int i
        if point.is_closed:
            return True
        self.points[entry_index(entry)].is_closed = True
        if self.is_at_start(place):
            self.start_cost = min(self.start_cost, entry_priority(entry))
        for i in range(27):
            if i % 9 != 4:  # never straight up or down
                self.offer(moved(point.index, offset_in_block(i, 1)), place, self.lengths[i], point.cost)
        return True

    cdef bint is_at_start(self, Vec3 place) noexcept nogil:
        """A coarse lattice's point may be beyond a wall."""
        cdef Vec3 offset = minus(self.start, place)
        if max(fabs(offset.x), fabs(offset.y)) > self.spacing.x or fabs(offset.z) > self.spacing.z:
            return False
        return not self.halvings or sees(self.checker.clearance.space, place, self.start)

    cdef bint refine(self) except -1 nogil:
        """Begins again with half the spacing, and so eight times the points, unless this lattice will do."""
        cdef bint is_costly = 8 * <int64_t>self.points.size() > self.cheap
        if not self.halvings or is_costly and self.start_cost <= MISSED * self.path_cost:
            return False
        self.halvings -= 1
        self.lay_out(self.spacing.x / 2)
        return True

    cdef int offer(self, Int3 index, Vec3 target, double length, double rest) except -1 nogil:
        """A point, by way of `target`."""
        cdef Pose pose = Pose(self.place_of(index), 0, 0)
        cdef int32_t known = known_node(&self.table, grid_key(index))
        if not self.checker.is_free(pose) if known == UNSEEN else self.points[known].is_closed:
            return 0
        cdef double cost = length
        if self.checker.integrator.table and cost:
            cost *= line_cost(&self.checker.integrator, pose.place, target) / distance(pose.place, target)
        cost += rest
        if known != UNSEEN and cost >= self.points[known].cost - 1e-3:
            return 0
        if not sees(self.checker.clearance.space, pose.place, target):
            return 0
        if known == UNSEEN:
            known = node_for(&self.table, grid_key(index))
            self.points.push_back(GridPoint(index, cost, False))
        self.points[known].cost = cost
        return heap_push(&self.heap, heap_entry(cost + self.checker.least_cost(Pose(self.start, 0, 0), pose), known))

    cdef double rest_from(self, Vec3 place) noexcept nogil:
        """Between the points round it that are known; infinite if none is."""
        cdef Vec3 offset = minus(place, self.goal), share
        offset = Vec3(offset.x / self.spacing.x, offset.y / self.spacing.y, offset.z / self.spacing.z)
        cdef Int3 first = Int3(floor_int(offset.x), floor_int(offset.y), floor_int(offset.z)), index
        cdef double total = 0, weights = 0, weight
        cdef int32_t known
        cdef int corner
        for corner in range(8):
            index = moved(first, Int3(corner & 1, corner >> 1 & 1, corner >> 2))
            known = known_node(&self.table, grid_key(index))
            if known != UNSEEN:
                share = Vec3(1 - fabs(offset.x - index.x), 1 - fabs(offset.y - index.y), 1 - fabs(offset.z - index.z))
                weight = share.x * share.y * share.z + 1e-6
                total, weights = total + weight * self.points[known].cost, weights + weight
        return total / weights if weights else INFINITY
