"""The outer search of HPA*: A* over portals, crossing each part at the highest level that holds neither end.

After Botea, Muller and Schaeffer, "Near Optimal Hierarchical Path-Finding" (2004). Here the way across a part of level
0 is straight, and meets each portal where the line to the goal would. So wide portals cost no length, as their centres
would. Where costs vary, a portal's corners are tried too.
"""

cdef struct Arrival:  # through a door, into the part behind it
    Vec3 place  # on the portal
    Address door  # its index is NONE at the start and at the goal, as is its chunk at the goal
    int32_t parent  # NONE at the start
    int32_t exit  # the door by which the parent's part was left
    float cost  # from the start, in voxels
    float rest  # the least that the way on to the goal can cost
    uint8_t level  # of the parent's part
    uint8_t is_closed

cdef struct Waypoint:
    Vec3 place
    Box room  # free space that the place may move in

cdef enum:
    SMOOTHING_SWEEPS = 8
    WEIGHTED_SWEEPS = 3

cdef float LEAST_ARRIVAL_GAIN = 1e-3  # voxels; an arrival is not replaced for less
cdef double COSTLY = 1.02  # times the least cost: a crossing that costs more looks for a better place


cdef inline Vec3 between(Vec3 a, Vec3 b, Box room) noexcept nogil:
    """Nearly the place in `room` that makes the way from a to b shortest."""
    cdef Vec3 middle = lerp(room.low, room.high, 0.5)
    cdef double near, far
    for _ in range(2):
        near, far = distance(a, middle), distance(middle, b)
        middle = clamped(lerp(a, b, near / (near + far + 1e-12)), room.low, room.high)
    return middle


cdef inline Vec3 corner_of_portal(Box room, int corner) noexcept nogil:
    """The room is flat along one axis, so of its eight corners these four are all."""
    return Vec3(
        room.high.x if corner & 1 else room.low.x,
        room.high.y if corner & 2 else room.low.y,
        room.high.z if corner == 1 or corner == 2 else room.low.z,
    )


cdef inline uint64_t portal_key(Address portal) noexcept nogil:
    return <uint64_t><unsigned>portal.chunk << 32 | <unsigned>portal.index


cdef inline bint holds(const PortalTable* table, Address part, Address end) noexcept nogil:
    return part.chunk == end.chunk and ancestor(table, end.index, table.parts[part.index].level) == part.index


@cython.final
@cython.internal
cdef class PortalSearch:
    cdef const GraphView* view
    cdef SearchStats* stats
    cdef CostIntegrator* integrator  # its owner sets it, once
    cdef Segment ends
    cdef Address start_part
    cdef Address goal_part
    cdef double heuristic_scale
    cdef int32_t last  # the arrival at the goal, once found
    cdef vector[Arrival] arrivals  # by node of `table`; the start is the first
    cdef NodeTable table
    cdef Heap heap
    cdef ClusterSearch cluster_search
    cdef vector[int32_t] exits  # scratch for `trace`
    cdef vector[Waypoint] waypoints  # from the start to the goal, after `trace`

    def __cinit__(self):
        self.cluster_search = ClusterSearch()

    cdef int begin(
        self, const GraphView* view, SearchStats* stats, Segment ends, Address start, Address goal, double scale
    ) except -1 nogil:
        self.view, self.stats, self.ends, self.heuristic_scale = view, stats, ends, scale
        self.start_part, self.goal_part = start, goal
        self.arrivals.clear()
        self.heap.clear()
        clear_table(&self.table)
        cdef Address no_door = Address(start.chunk, NONE)
        return self.relax(Arrival(ends.a, no_door, NONE, NONE, 0, 0, 0, False), no_door)

    cdef int step(self) except -1 nogil:
        """Expands one arrival, and returns the `Progress`."""
        cdef uint64_t entry
        cdef Arrival* arrival
        while not self.heap.empty():
            entry = heap_pop(&self.heap)
            self.last = entry_index(entry)
            arrival = &self.arrivals[self.last]
            if arrival.is_closed or entry != self.entry_of(self.last):
                continue
            arrival.is_closed = True
            self.stats.portal_expansions += 1
            if arrival.door.chunk == NONE:
                return FOUND
            touch_chunk(self.stats, arrival.door.chunk)
            self.expand(self.last)
            return SEARCHING
        return EXHAUSTED

    cdef inline uint64_t entry_of(self, int32_t index) noexcept nogil:
        return heap_entry(self.arrivals[index].cost + self.heuristic_scale * self.arrivals[index].rest, index)

    cdef int32_t widest_crossing(self, const PortalTable* table, Address part) noexcept nogil:
        """Of a part and its ancestors, the highest that can be crossed by its costs."""
        cdef Address parent = Address(part.chunk, table.parts[part.index].parent)
        if parent.index == NONE or table.parts[parent.index].first_cost == NONE:
            return part.index
        if holds(table, parent, self.start_part) or holds(table, parent, self.goal_part):
            return part.index
        if not self.factor_in(chunk_corner(self.view.space, part.chunk), &table.parts[parent.index]):
            return part.index
        return self.widest_crossing(table, parent)

    cdef double factor_in(self, Int3 corner, const Part* part) noexcept nogil:
        """In the part's cluster, and on the doorsteps beyond it; 0 where it varies."""
        if not self.integrator.table:
            return 1
        cdef const Space* space = self.view.space
        cdef Box box = box_of(space, moved(corner, unpacked(part.corner)), space.brick_level + part.level)
        return summarise_box(self.integrator, grown(box, 1), 1).factor

    cdef void arrive_cheaply(self, const Arrival* here, Arrival* there, Box room) noexcept nogil:
        """Across the part that was summarised last. `there` is at the place on the straight way."""
        cdef const CostTable* table = self.integrator.table
        cdef double cost = local_cost(self.integrator, here.place, there.place, True), score
        cdef double best = cost + least_cost(table, there.place, self.ends.b), rest
        cdef Vec3 place
        cdef int corner
        for corner in range(4 if cost > COSTLY * least_cost(table, here.place, there.place) else 0):
            place = corner_of_portal(room, corner)
            rest = least_cost(table, place, self.ends.b)
            if least_cost(table, here.place, place) + rest < best:
                score = local_cost(self.integrator, here.place, place, True) + rest
                if score < best:
                    best, cost, there.place = score, score - rest, place
        there.cost = here.cost + cost

    cdef int expand(self, int32_t index) except -1 nogil:
        cdef Arrival here = self.arrivals[index], there
        cdef int32_t chunk = here.door.chunk, i
        cdef const PortalTable* table = portals_at(self.view, chunk)
        here.door.index = self.arrivals[index].door.index = door_in(table, here.door.index)
        cdef int32_t base = part_behind(table, here.door.index) if index else self.start_part.index
        cdef const Part* part = &table.parts[self.widest_crossing(table, Address(chunk, base))]
        cdef const float* costs = costs_from(table, part, here.door.index) if part.level else NULL
        cdef Int3 corner = chunk_corner(self.view.space, chunk)
        cdef double factor = self.factor_in(corner, part)
        cdef Address portal
        cdef Box room
        note_visit(self.stats, moved(corner, unpacked(part.corner)), self.view.space.brick_level + part.level)
        there.parent, there.level, there.is_closed = index, part.level, False
        for i in range(part.door_count):
            there.exit = table.doors[part.first_door + i]
            if there.exit == here.door.index:
                continue
            there.door = far_side(self.view, table, Address(chunk, there.exit))
            portal = Address(chunk, there.door.index ^ 1) if there.exit & 1 else there.door
            if not factor and self.is_closed(portal):
                continue
            room = doorstep(self.view.space, table, there.exit ^ 1, corner)
            if part.level:
                there.place, there.cost = lerp(room.low, room.high, 0.5), here.cost + factor * costs[i]
            else:
                there.place = between(here.place, self.ends.b, room)
                there.cost = here.cost + factor * distance(here.place, there.place)
            if not factor:
                self.arrive_cheaply(&here, &there, room)
            self.relax(there, portal)
        if chunk == self.goal_part.chunk and base == self.goal_part.index:
            there.door, there.exit = Address(NONE, NONE), NONE
            there.place, there.cost = self.ends.b, here.cost + line_cost(self.integrator, here.place, self.ends.b)
            self.relax(there, there.door)

    cdef inline bint is_closed(self, Address portal) noexcept nogil:
        cdef int32_t index = known_node(&self.table, portal_key(portal))
        return index != UNSEEN and self.arrivals[index].is_closed

    cdef int relax(self, Arrival arrival, Address portal) except -1 nogil:
        """A portal is known by its upper door, since only its cheapest arrival from either side is of any use."""
        cdef int32_t index = node_for(&self.table, portal_key(portal))
        cdef Arrival* known = self.arrivals.data() + index
        arrival.rest = least_cost(self.integrator.table, arrival.place, self.ends.b)
        if <size_t>index == self.arrivals.size():
            self.arrivals.push_back(arrival)
        elif not known.is_closed and arrival.cost + arrival.rest < known.cost + known.rest - LEAST_ARRIVAL_GAIN:
            known[0] = arrival
        else:
            return 0
        return heap_push(&self.heap, self.entry_of(index))

    cdef int trace(self) except -1 nogil:
        """Fills `waypoints`, one behind each portal of level 0 on the way, each as straight on as its portal allows."""
        cdef const Arrival* arrival = &self.arrivals[self.arrivals[self.last].parent]
        cdef const PortalTable* table
        cdef Address entry
        cdef Box room
        cdef Int3 corner
        cdef Py_ssize_t i
        self.waypoints.clear()
        self.waypoints.push_back(Waypoint(self.ends.b, Box(self.ends.b, self.ends.b)))
        while arrival.parent != NONE:
            entry = self.arrivals[arrival.parent].door
            table, corner = portals_at(self.view, entry.chunk), chunk_corner(self.view.space, entry.chunk)
            self.exits.clear()
            self.cluster_search.unpack_hop(table, Hop(entry.index, arrival.exit, arrival.level), &self.exits)
            for i in range(self.exits.size() - 1, -1, -1):
                room = doorstep(self.view.space, table, self.exits[i] ^ 1, corner)
                self.waypoints.push_back(Waypoint(clamped(arrival.place, room.low, room.high), room))
            arrival = &self.arrivals[arrival.parent]
        self.waypoints.push_back(Waypoint(self.ends.a, Box(self.ends.a, self.ends.a)))
        reverse(self.waypoints.begin(), self.waypoints.end())
        self.smooth()

    cdef void smooth(self) noexcept nogil:
        cdef Waypoint* waypoint
        cdef Vec3 before, place, after
        cdef size_t i
        for _ in range(WEIGHTED_SWEEPS if self.integrator.table else SMOOTHING_SWEEPS):
            for i in range(1, self.waypoints.size() - 1):
                waypoint = &self.waypoints[i]
                before, after = (waypoint - 1).place, (waypoint + 1).place
                place = between(before, after, waypoint.room)
                if not costs_more(self.integrator, before, place, waypoint.place, after):
                    waypoint.place = place
