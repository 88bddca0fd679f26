"""Free places near a point: those that it can be moved to, and the nearest that a start can reach."""

ctypedef const Space* SpaceRef


@cython.final
cdef class FreePlaceSearch:
    """A descent through a tier, nearest cubes first, that passes over those farther than the best so far."""

    cdef Tier tier
    cdef const Space* space
    cdef Vec3 query
    cdef Vec3 best
    cdef double squared_limit
    cdef bint has_found
    cdef vector[SpaceRef] barriers  # that a move may leave, and not enter
    cdef int side  # of the query that the place must be on: 2 * axis + upward, or -1 for any
    cdef Graph graph
    cdef Locator locator
    cdef Connectivity connectivity  # to the place that it must be joined to, given a graph

    def __cinit__(self, Tier tier not None, point):
        self.tier, self.space = tier, &tier.space
        self.query = to_local(&tier.space.frame, as_vec3(point))

    def in_sight(self, barriers, double limit, int side):
        """The nearest free world point within `limit` metres, on one side, that a straight move reaches; or NaN."""
        cdef Tier barrier
        self.barriers.clear()
        for barrier in barriers:
            self.barriers.push_back(&barrier.space)
        self.side, self.graph = side, None
        return self.nearest(limit / self.space.frame.voxel_size)

    def joined_to(self, Graph graph not None, point):
        """Finds the nearest world point that is joined to a free one."""
        cdef Int3 voxel = voxel_at(self.space, to_local(&self.space.frame, as_vec3(point)))
        self.barriers.clear()
        self.side, self.graph, self.locator, self.connectivity = -1, graph, Locator(), Connectivity()
        cdef int32_t part = self.locator.part_at(&graph.view, voxel)
        self.connectivity.begin(&graph.view, Address(chunk_of(self.space, voxel), part))
        return self.nearest(INFINITY)

    cdef tuple nearest(self, double limit):
        self.squared_limit, self.has_found = limit * limit, False
        with nogil:
            self.seek(Int3(0, 0, 0), root_level(self.space))
        cdef Vec3 world = to_world(&self.space.frame, self.best) if self.has_found else Vec3(NAN, NAN, NAN)
        return world.x, world.y, world.z

    cdef int seek(self, Int3 low, int level) except -1 nogil:
        if not is_below(low, self.space.size):
            return 0
        cdef Box box = box_of(self.space, low, level)
        cdef Vec3 place = lowest(clamped(self.query, padded(box.low, INSET), padded(box.high, -INSET)), self.space.top)
        cdef double gap = squared_distance(place, self.query)
        if gap > self.squared_limit or self.has_found and gap == self.squared_limit or not self.reaches_side(box):
            return 0
        if level == self.space.brick_level and not self.may_be_joined(low):
            return 0
        cdef Content content = content_of(self.space, low, level)
        if content == FREE and not self.is_joined(voxel_of(place)) or content == BLOCKED:
            return 0
        if content == FREE and self.admits(place):
            self.best, self.squared_limit, self.has_found = place, gap, True
            return 0
        if content == FREE and (level == 0 or 4 << level < sqrt(gap)):  # from afar, one look at a cube must do
            return 0
        cdef int nearest = octant_toward(low, level, place), octant
        for octant in range(8):
            self.seek(octant_low(low, level, octant ^ nearest), level - 1)
        return 0

    cdef bint reaches_side(self, Box box) noexcept nogil:
        """Whether some of the box is in the pyramid about the side's direction."""
        if self.side < 0:
            return True
        cdef int axis = self.side >> 1
        cdef Vec3 ahead = minus(box.high, self.query) if self.side & 1 else minus(self.query, box.low)
        cdef Vec3 aside = with_coordinate(minus(clamped(self.query, box.low, box.high), self.query), axis, 0)
        return coordinate(ahead, axis) >= max(fabs(aside.x), fabs(aside.y), fabs(aside.z))

    cdef bint admits(self, Vec3 place) noexcept nogil:
        cdef size_t i
        for i in range(self.barriers.size()):
            if not exits_only(self.barriers[i], self.query, place):
                return False
        return True

    cdef bint is_joined(self, Int3 voxel) except -1 nogil:
        if self.graph is None:
            return True
        cdef int32_t part = self.locator.part_at(&self.graph.view, voxel)
        return self.connectivity.reaches(Address(chunk_of(self.space, voxel), part), False)

    cdef bint may_be_joined(self, Int3 low) except -1 nogil:
        """Whether any part of the brick is."""
        if self.graph is None:
            return True
        cdef int32_t chunk = chunk_of(self.space, low), part
        cdef const int32_t* parts = parts_of_brick(self.space, portals_at(&self.graph.view, chunk), low)
        for part in range(parts[0], parts[1]):
            if self.connectivity.reaches(Address(chunk, part), False):
                return True
        return False
