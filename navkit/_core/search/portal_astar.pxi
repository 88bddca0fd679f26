"""The outer search of HPA*: A* over portals, crossing each part at the highest level that holds neither end.

After Botea, Muller and Schaeffer, "Near Optimal Hierarchical Path-Finding" (2004). Here the way across a part of level
0 is straight, and meets each portal where the line to the goal would. So wide portals cost no length, as their centres
would. Where costs vary, other places on it are tried too, but only once the way across comes up at its least cost.

The straight distance is a poor heuristic where costs vary, or behind a wall. It then takes the rate of `cost_guide`,
or the aim of `detour_guide`, and grows greedier.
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

cdef struct Offer:  # of a way across a part in which costs vary
    Arrival arrival  # at the least factor there
    Address portal
    Box room

cdef struct Crossing:  # as much of an arrival as tells its way
    int32_t node
    int32_t parent
    int32_t exit
    float cost
    uint8_t level

cdef struct Waypoint:
    Vec3 place
    Box room  # free space that the place may move in

cdef enum:
    SMOOTHING_SWEEPS = 8
    WEIGHTED_SWEEPS = 3

# The shares of the heuristic's excess that it takes. It chooses the way, so it is less greedy than a leg's search.
cdef double PORTAL_GREED = 0.4
cdef double WEIGHTED_GREED = 2  # since costs make the heuristic weak,
cdef double HURRIED_GREED = 5  # and more so once it has made
cdef double PATIENCE = 6  # so many expansions for each brick of the straight way
cdef double DETOUR_GREED = 8  # since the guide cannot see within a chunk
cdef int64_t INDOOR_CROSSINGS = 50  # in open air, below which it counts as indoors
cdef int64_t SUSPECT_CROSSINGS = 500  # in open air, after which it follows the guide if that shows a detour,
cdef int64_t FLOOD_CROSSINGS = 20_000  # or in any case
cdef double LANE_GRAIN = 8  # voxels between the samples of a portal, unless a cheap zone is narrower
cdef double LANE_REACH = 200  # voxels over which a lane is taken to pay for the way to it,
cdef double LANE_OUTLOOK = 32  # and for which it is credited beyond a portal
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


cdef inline bint fills_face(const Space* space, const PortalTable* table, int32_t door) noexcept nogil:
    cdef Int3 size = offset_from(unpacked(table.portals[door >> 1].last), unpacked(table.portals[door >> 1].first))
    return size.x + size.y + size.z + 2 == 2 << space.brick_level


cdef inline bint holds(const PortalTable* table, Address part, Address end) noexcept nogil:
    return part.chunk == end.chunk and ancestor(table, end.index, table.parts[part.index].level) == part.index


@cython.final
@cython.internal
cdef class PortalSearch:
    cdef const GraphView* view
    cdef SearchStats* stats
    cdef CostIntegrator* integrator  # its owner sets it, once
    cdef double depart  # in seconds, which its owner sets too
    cdef Segment ends
    cdef Address start_part
    cdef Address goal_part
    cdef double excess  # of the request's heuristic scale over 1
    cdef double heuristic_scale
    cdef CostGuide cost_guide
    cdef DetourGuide detour_guide  # its owner sets its graph
    cdef bint has_rates  # whether the first of those guides it,
    cdef bint has_detour  # or the second does, or is being asked
    cdef int64_t patience  # the expansions that are left until it hurries
    cdef int64_t open_crossings  # of portals that fill their face, less the others: the guide misleads indoors
    cdef int64_t asks_at  # the count of those at which it asks for a detour
    cdef Vec3 aim  # of the arrival being expanded: the goal, or where that would be if the detour were straight
    cdef int32_t last  # the arrival at the goal, once found
    cdef vector[Arrival] arrivals  # by node of `table`; the start is the first
    cdef vector[Offer] offers
    cdef vector[Crossing] losers  # indoors and without costs: the ways to a node that were not its cheapest
    cdef NodeTable table
    cdef Heap heap
    cdef ClusterSearch cluster_search
    cdef vector[int32_t] exits  # scratch for `list_rooms`
    cdef vector[Box] rooms
    cdef vector[int32_t] stops  # how many waypoints follow each arrival of the way, from the last to the start
    cdef vector[Waypoint] waypoints  # from the start to the goal, after `trace`

    def __cinit__(self):
        self.cluster_search, self.cost_guide, self.detour_guide = ClusterSearch(), CostGuide(), DetourGuide()

    cdef int begin(
        self, const GraphView* view, SearchStats* stats, Segment ends, Address start, Address goal, double scale
    ) except -1 nogil:
        cdef const CostTable* table = self.integrator.table
        self.view, self.stats, self.ends, self.start_part, self.goal_part = view, stats, ends, start, goal
        self.excess, self.heuristic_scale = scale - 1, 1 + (WEIGHTED_GREED if table else PORTAL_GREED) * (scale - 1)
        self.has_detour, self.open_crossings = False, 0
        self.asks_at = SUSPECT_CROSSINGS if self.detour_guide.view else INT64_MAX
        self.has_rates = False
        if table and not table.flow.values:
            self.has_rates = table.least < table.usual or not table.fields.empty()
        return self.set_out(ends.b)

    cdef int set_out(self, Vec3 aim) except -1 nogil:
        """`aim` is the start's, and so tells how long the way is."""
        cdef double length = distance(self.ends.a, aim)
        self.patience = <int64_t>(PATIENCE * length) >> self.view.space.brick_level if self.integrator.table else 0
        if self.has_rates:
            self.cost_guide.prepare(self.view.space, self.integrator, self.ends, length)
        self.aim = self.ends.b
        self.arrivals.clear()
        self.offers.clear()
        self.losers.clear()
        self.heap.clear()
        clear_table(&self.table)
        cdef Address no_door = Address(self.start_part.chunk, NONE)
        return self.relax(Arrival(self.ends.a, no_door, NONE, NONE, 0, 0, 0, False), no_door)

    cdef int step(self) except -1 nogil:
        """Expands one arrival, and returns the `Progress`."""
        cdef uint64_t entry
        cdef Arrival* arrival
        if self.open_crossings >= self.asks_at:
            return self.look_for_detour()
        while not self.heap.empty():
            entry = heap_pop(&self.heap)
            self.last = entry_index(entry)
            if self.last < 0:
                self.price(self.offers[~self.last])
                continue
            arrival = &self.arrivals[self.last]
            if arrival.is_closed or entry != self.entry_of(self.last):
                continue
            arrival.is_closed = True
            self.stats.portal_expansions += 1
            if arrival.door.chunk == NONE:
                return FOUND
            touch_chunk(self.stats, arrival.door.chunk)
            self.expand(self.last)
            self.patience -= 1
            if self.patience == 0:
                self.hurry()
            return SEARCHING
        return EXHAUSTED

    cdef int look_for_detour(self) except -1 nogil:
        """Takes one step of the guide. Once that has come to the start, the search goes on, or begins again with it."""
        self.stats.portal_expansions += 1
        if not self.has_detour:
            self.has_detour = True
            self.detour_guide.begin(self.ends.b)
        if not self.detour_guide.knows(self.detour_guide.node_at(self.ends.a)):
            self.detour_guide.step()
        elif self.asks_at < FLOOD_CROSSINGS and not self.detour_guide.is_roundabout(self.ends.a):
            self.has_detour, self.asks_at = False, FLOOD_CROSSINGS
        else:
            self.heuristic_scale, self.asks_at = 1 + DETOUR_GREED * self.excess, INT64_MAX
            self.set_out(self.detour_guide.aim_from(self.ends.a)[0])
        return SEARCHING

    cdef inline double rest_from(self, Vec3 place) noexcept nogil:
        if not self.integrator.table:
            return distance(place, self.aim)
        if self.has_rates:
            return self.cost_guide.rate_at(place) * distance(place, self.aim)
        return least_cost(self.integrator.table, place, self.aim)

    cdef inline uint64_t entry_of(self, int32_t index) noexcept nogil:
        cdef const Arrival* arrival = &self.arrivals[index] if index >= 0 else &self.offers[~index].arrival
        return heap_entry(arrival.cost + self.heuristic_scale * arrival.rest, index)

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

    cdef inline double factor_in(self, Int3 corner, const Part* part) noexcept nogil:
        """0 where it varies."""
        return summarise_box(self.integrator, self.box_round(corner, part), 1).factor if self.integrator.table else 1

    cdef inline Box box_round(self, Int3 corner, const Part* part) noexcept nogil:
        """The part's cluster, and the doorsteps beyond it."""
        cdef const Space* space = self.view.space
        return grown(box_of(space, moved(corner, unpacked(part.corner)), space.brick_level + part.level), 1)

    cdef int hurry(self) except -1 nogil:
        """Grows greedier, since the costs are well above the heuristic."""
        cdef Heap entries
        cdef uint64_t entry
        entries.swap(self.heap)
        self.heuristic_scale = 1 + (HURRIED_GREED + DETOUR_GREED * self.has_detour) * self.excess
        for entry in entries:
            heap_push(&self.heap, self.entry_of(entry_index(entry)))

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
        cdef double least = factor if factor else least_factor(self.integrator, self.box_round(corner, part))
        cdef Address portal
        cdef Box room
        note_visit(self.stats, moved(corner, unpacked(part.corner)), self.view.space.brick_level + part.level)
        if index:
            self.open_crossings += 1 if fills_face(self.view.space, table, here.door.index) else -1
            self.open_crossings = max(self.open_crossings, 0)
        if self.has_detour:
            self.aim = self.detour_guide.aim_from(here.place)[0]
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
                there.place = between(here.place, self.aim, room)
                there.cost = here.cost + least * distance(here.place, there.place)
            if there.door.chunk == chunk:  # it is the first that its expansion will wait for
                prefetch(&table.parts[part_behind(table, there.door.index)])
            if factor:
                self.relax(there, portal)
            else:
                self.offer(Offer(there, portal, room))
        if chunk == self.goal_part.chunk and base == self.goal_part.index:
            there.door, there.exit = Address(NONE, NONE), NONE
            self.set_clock(here.cost)
            there.place, there.cost = self.ends.b, here.cost + line_cost(self.integrator, here.place, self.ends.b)
            self.relax(there, there.door)

    cdef inline void set_clock(self, double cost) noexcept nogil:
        """Portals only guide the search of the legs, so the cost so far may stand for the time."""
        if has_clock(self.integrator):
            self.integrator.clock = self.depart + cost / self.integrator.table.flow.speed

    cdef int offer(self, Offer offer) except -1 nogil:
        """In the heap, an offer is the complement of its number."""
        offer.arrival.rest = self.rest_from(offer.arrival.place)
        check_node_count(self.offers.size())
        self.offers.push_back(offer)
        return heap_push(&self.heap, self.entry_of(-<int32_t>self.offers.size()))

    cdef int price(self, Offer offer) except -1 nogil:
        """Makes an arrival of an offer, at the best of its place, the portal's corners, and its middle or a lane."""
        if self.is_closed(offer.portal):
            return 0
        cdef Arrival there = offer.arrival
        cdef Box room = offer.room
        cdef Vec3 here = self.arrivals[there.parent].place, inner = lerp(room.low, room.high, 0.5), place
        if self.has_detour:
            self.aim = self.detour_guide.aim_from(here)[0]
        if self.integrator.table.has_lanes:
            inner = self.lane_in(room, there.place)
        cdef double least = least_factor(self.integrator, Box(lowest(here, room.low), highest(here, room.high)))
        self.set_clock(self.arrivals[there.parent].cost)
        cdef double cost = local_cost(self.integrator, here, there.place, True), score, rest
        cdef double best = cost + self.outlook(there.place)
        cdef int corner
        for corner in range(5 if cost > COSTLY * least * distance(here, there.place) else 0):
            place = corner_of_portal(room, corner) if corner < 4 else inner
            rest = self.outlook(place)
            if least * distance(here, place) + rest < best:
                score = local_cost(self.integrator, here, place, True) + rest
                if score < best:
                    best, cost, there.place = score, score - rest, place
        there.cost = self.arrivals[there.parent].cost + cost
        return self.relax(there, offer.portal)

    cdef Vec3 lane_in(self, Box room, Vec3 straight) noexcept nogil:
        """Samples a portal as finely as costs vary, for a cheap place near the straight way."""
        cdef double grain = summarise_box(self.integrator, grown(room, 0.5), LANE_GRAIN).grain, least = INFINITY, score
        cdef Vec3 size = minus(room.high, room.low), best = straight, place
        cdef Int3 counts = moved(voxel_of(scaled(size, 1 / max(grain, 2.0))), Int3(1, 1, 1))
        cdef Vec3 step = Vec3(size.x / counts.x, size.y / counts.y, size.z / counts.z)
        cdef Py_ssize_t i
        for i in range(table_size(counts)):
            place = padded(corner_of(table_place(i, counts)), 0.5)
            place = plus(room.low, Vec3(place.x * step.x, place.y * step.y, place.z * step.z))
            score = factor_at(self.integrator, place) * (LANE_REACH + distance(place, straight))
            if score < least:
                best, least = place, score
        return best

    cdef inline double outlook(self, Vec3 place) noexcept nogil:
        """A lane pays only beyond the portal, so where there are any, the factor at the place counts for a while."""
        if self.integrator.table.has_lanes:
            return self.rest_from(place) + LANE_OUTLOOK * factor_at(self.integrator, place)
        return self.rest_from(place)

    cdef inline bint is_closed(self, Address portal) noexcept nogil:
        cdef int32_t index = known_node(&self.table, address_key(portal))
        return index != UNSEEN and self.arrivals[index].is_closed

    cdef int relax(self, Arrival arrival, Address portal) except -1 nogil:
        """A portal is known by its upper door, since only its cheapest arrival from either side is of any use."""
        cdef int32_t index = node_for(&self.table, address_key(portal))
        cdef Arrival* known = self.arrivals.data() + index
        arrival.rest = self.rest_from(arrival.place) if portal.chunk != NONE else 0
        if <size_t>index == self.arrivals.size():
            self.arrivals.push_back(arrival)
        elif not known.is_closed and arrival.cost + arrival.rest < known.cost + known.rest - LEAST_ARRIVAL_GAIN:
            self.note_loser(index, known)
            known[0] = arrival
        else:
            return self.note_loser(index, &arrival)
        return heap_push(&self.heap, self.entry_of(index))

    cdef inline int note_loser(self, int32_t node, const Arrival* arrival) except -1 nogil:
        if self.open_crossings < INDOOR_CROSSINGS and not self.integrator.table and arrival.exit != NONE:
            self.losers.push_back(Crossing(node, arrival.parent, arrival.exit, arrival.cost, arrival.level))

    cdef inline Crossing crossing_to(self, int32_t node) noexcept nogil:
        cdef const Arrival* arrival = &self.arrivals[node]
        return Crossing(node, arrival.parent, arrival.exit, arrival.cost, arrival.level)

    cdef const Arrival* nearest(self) noexcept nogil:
        """Of the closed arrivals, or else the start."""
        cdef size_t best = 0, i
        for i in range(self.arrivals.size()):
            if self.arrivals[i].is_closed and self.arrivals[i].rest < self.arrivals[best].rest:
                best = i
        return &self.arrivals[best]

    cdef int trace(self, bint to_nearest) except -1 nogil:
        """Fills `waypoints`, one behind each portal of level 0 on the way, each as straight on as its portal allows."""
        cdef const Arrival* arrival = self.nearest() if to_nearest else &self.arrivals[self.arrivals[self.last].parent]
        cdef Address entry
        cdef Box room
        cdef Py_ssize_t i
        self.waypoints.clear()
        self.stops.clear()
        if not to_nearest:
            self.waypoints.push_back(Waypoint(self.ends.b, Box(self.ends.b, self.ends.b)))
        while arrival.parent != NONE:
            entry = self.arrivals[arrival.parent].door
            self.stops.push_back(self.waypoints.size())
            self.list_rooms(entry.chunk, Hop(entry.index, arrival.exit, arrival.level))
            for i in range(self.rooms.size() - 1, -1, -1):
                room = self.rooms[i]
                self.waypoints.push_back(Waypoint(clamped(arrival.place, room.low, room.high), room))
            arrival = &self.arrivals[arrival.parent]
        self.stops.push_back(self.waypoints.size())
        self.waypoints.push_back(Waypoint(self.ends.a, Box(self.ends.a, self.ends.a)))
        reverse(self.waypoints.begin(), self.waypoints.end())
        self.smooth()

    cdef int list_rooms(self, int32_t chunk, Hop hop) except -1 nogil:
        """Fills `rooms` with the doorstep beyond each portal of level 0 on a hop."""
        cdef const PortalTable* table = portals_at(self.view, chunk)
        cdef int32_t door
        self.exits.clear()
        self.rooms.clear()
        self.cluster_search.unpack_hop(table, hop, &self.exits)
        for door in self.exits:
            self.rooms.push_back(doorstep(self.view.space, table, door ^ 1, chunk_corner(self.view.space, chunk)))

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
