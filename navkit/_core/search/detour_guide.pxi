"""A heuristic for long detours: the distance to the goal through the chunks' regions, by fast marching from the goal.

After Sethian, "A Fast Marching Level Set Method for Monotonically Advancing Fronts" (1996). Here a node is a region,
the top level of a portal graph. It keeps its distance and the slope of that as one aim: the place where the goal would
be if the way were straight. Only the rims of the chunks are read, and only as far as the search asks.
"""

cdef struct Region:
    Address address
    Vec3 aim  # the goal until it is reached
    float distance  # from the middle of its chunk; infinite until it is reached
    float upwind[3]  # by axis: the least distance of a closed neighbour,
    int8_t toward[3]  # which is in this direction
    uint8_t is_closed

cdef double DETOUR = 1.1  # times the straight distance,
cdef double DETOUR_CHUNKS = 2  # and so many chunks more


cdef inline uint64_t address_key(Address address) noexcept nogil:
    return <uint64_t><unsigned>address.chunk << 32 | <unsigned>address.index


@cython.final
@cython.internal
cdef class DetourGuide:
    cdef const GraphView* view  # of a built tier that is free wherever the searched one is
    cdef Locator locator
    cdef Vec3 goal
    cdef vector[Region] regions  # by node of `table`
    cdef NodeTable table
    cdef Heap heap

    def __cinit__(self):
        self.locator = Locator()

    cdef int begin(self, Vec3 goal) except -1 nogil:
        self.goal, self.locator.is_loaded = goal, False
        self.regions.clear()
        clear_table(&self.table)
        cdef int32_t node = self.node_at(goal)
        self.regions[node].distance = distance(self.middle_of(self.regions[node].address.chunk), goal)
        self.heap.clear()
        self.heap.resize(1, heap_entry(0, node))

    cdef inline Vec3 middle_of(self, int32_t chunk) noexcept nogil:
        return padded(corner_of(chunk_corner(self.view.space, chunk)), 1 << self.view.space.chunk_level >> 1)

    cdef int32_t node_at(self, Vec3 place) except -1 nogil:
        cdef int32_t chunk = chunk_of(self.view.space, voxel_of(place)), part
        if self.view.rims[chunk].region_count == 1:
            return self.node_of(Address(chunk, 0))
        part = self.locator.part_at(self.view, voxel_of(place))
        return self.node_of(Address(chunk, region_of(portals_at(self.view, chunk), part)))

    cdef int32_t node_of(self, Address address) except -1 nogil:
        cdef int32_t node = node_for(&self.table, address_key(address))
        cdef Region region
        if <size_t>node == self.regions.size():
            region.address, region.aim, region.distance, region.is_closed = address, self.goal, INFINITY, False
            region.upwind, region.toward = [INFINITY, INFINITY, INFINITY], [0, 0, 0]
            self.regions.push_back(region)
        return node

    cdef inline bint knows(self, int32_t node) noexcept nogil:
        return self.regions[node].is_closed or self.heap.empty()

    cdef bint is_roundabout(self, Vec3 start) except -1 nogil:
        """Whether the way is longer than the straight one by more than the guide's own error."""
        cdef double fair = DETOUR * distance(start, self.goal) + DETOUR_CHUNKS * (1 << self.view.space.chunk_level)
        return distance(start, self.aim_from(start)[0]) > fair

    cdef const Vec3* aim_from(self, Vec3 place) except NULL nogil:
        cdef int32_t node = self.node_at(place)
        while not self.knows(node):
            self.step()
        return &self.regions[node].aim

    cdef int step(self) except -1 nogil:
        cdef int32_t node = entry_index(heap_pop(&self.heap)), portal, chunk, behind, last
        cdef Region region = self.regions[node]
        cdef const PortalTable* rim = self.view.rims[region.address.chunk]
        cdef const int32_t* inside
        cdef const int32_t* outside
        cdef int face, axis, side
        self.regions[node].is_closed = True
        for face in range(0 if region.is_closed else 6):
            axis, side, last = face >> 1, face & 1, NONE
            if not rim.border_count[axis][side]:
                continue
            chunk = region.address.chunk + (2 * side - 1) * chunk_stride(self.view.space, axis)
            inside = regions_on_face(rim, axis, side)
            outside = regions_on_face(self.view.rims[chunk], axis, 1 - side)
            for portal in range(rim.border_count[axis][side] if inside or outside else 1):
                behind = outside[portal] if outside else 0
                if behind != last and (not inside or inside[portal] == region.address.index):
                    last = behind
                    self.relax(self.node_of(Address(chunk, behind)), axis, 1 - 2 * side, region.distance)

    cdef int relax(self, int32_t node, int axis, int toward, float upwind) except -1 nogil:
        """Solves for the distance whose differences from the upwind ones make a slope of 1."""
        cdef Region* region = &self.regions[node]
        if region.is_closed or upwind >= region.upwind[axis]:
            return 0
        region.upwind[axis], region.toward[axis] = upwind, toward
        cdef double side = 1 << self.view.space.chunk_level, total = 0, squares = 0, lead, ahead
        cdef Vec3 way = Vec3(0, 0, 0)
        cdef int count = 0
        for axis in range(3):
            if region.upwind[axis] < INFINITY:
                lead = upwind - region.upwind[axis]
                count, total, squares = count + 1, total + lead, squares + lead * lead
        ahead = max(sqrt(max(total * total - count * (squares - side * side), 0.0)) - total, 0.0) / count
        region.distance = upwind + ahead
        for axis in range(3):
            if region.upwind[axis] < INFINITY:
                way = with_coordinate(way, axis, region.toward[axis] * (upwind + ahead - region.upwind[axis]))
        region.aim = plus(self.middle_of(region.address.chunk), scaled(unit(way), region.distance))
        return heap_push(&self.heap, heap_entry(region.distance, node))
